package record

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
)

var stringOrSpecialNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// quoteSpecialNumbers makes a line strict JSON.
func quoteSpecialNumbers(line []byte) []byte {
	if !bytes.Contains(line, []byte("NaN")) && !bytes.Contains(line, []byte("Infinity")) {
		return line
	}
	return stringOrSpecialNumber.ReplaceAllFunc(line, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte(`"` + string(token) + `"`)
	})
}

// fill sets v, which is zero, from what package json has read with UseNumber.
func fill(v reflect.Value, read any) error {
	v = exposed(v)
	switch read := read.(type) {
	case nil:
		if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface {
			return nil
		}
	case bool, json.Number, string, []any, map[string]any:
		if v.Kind() == reflect.Pointer {
			v.Set(reflect.New(v.Type().Elem()))
			return fill(v.Elem(), read)
		}
	}
	fits, err := false, error(nil)
	switch read := read.(type) {
	case bool:
		if fits = v.Kind() == reflect.Bool; fits {
			v.SetBool(read)
		}
	case json.Number:
		fits = fillNumber(v, string(read))
	case string:
		fits = fillText(v, read)
	case []any:
		fits, err = fillList(v, read)
	case map[string]any:
		fits, err = fillObject(v, read)
	}
	if err == nil && !fits {
		err = fmt.Errorf("%.40s is no %v", fmt.Sprint(read), v.Type())
	}
	return err
}

func fillNumber(v reflect.Value, text string) bool {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err == nil
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err == nil
	}
	return false
}

// fillText also takes a map's key and a number that was quoted.
func fillText(v reflect.Value, text string) bool {
	if v.Kind() == reflect.String {
		v.SetString(text)
		return true
	}
	if isOpaque(v.Type()) {
		unmarshaler, ok := v.Addr().Interface().(encoding.TextUnmarshaler)
		return ok && unmarshaler.UnmarshalText([]byte(text)) == nil
	}
	return fillNumber(v, text)
}

func fillList(v reflect.Value, items []any) (fits bool, err error) {
	switch {
	case v.CanComplex():
		var parts [2]float64
		fits, err = fillList(reflect.ValueOf(&parts).Elem(), items)
		v.SetComplex(complex(parts[0], parts[1]))
		return fits, err
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, item := range items {
			pair, _ := item.([]any)
			if len(pair) != 2 {
				return false, nil
			}
			if err := fillEntry(v, pair[0], pair[1]); err != nil {
				return false, err
			}
		}
		return true, nil
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	case v.Kind() != reflect.Array || v.Len() != len(items):
		return false, nil
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = fill(v.Index(i), items[i])
	}
	return true, err
}

func fillObject(v reflect.Value, members map[string]any) (fits bool, err error) {
	switch v.Kind() {
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for key, member := range members {
			if err := fillEntry(v, key, member); err != nil {
				return false, err
			}
		}
		return true, nil
	case reflect.Struct:
		for i := range v.NumField() {
			member, found := members[v.Type().Field(i).Name]
			if !found {
				return false, fmt.Errorf("the field %s is missing", v.Type().Field(i).Name)
			}
			if v.Type().Field(i).Name == "_" {
				continue
			}
			if err := fill(v.Field(i), member); err != nil {
				return false, err
			}
		}
		return true, nil
	}
	return false, nil
}

func fillEntry(m reflect.Value, readKey, readValue any) error {
	key, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	if err := fill(key, readKey); err != nil {
		return err
	}
	err := fill(value, readValue)
	m.SetMapIndex(key, value)
	return err
}
