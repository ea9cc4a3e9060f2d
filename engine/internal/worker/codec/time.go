package codec

import (
	"encoding/binary"
	"reflect"
	"runtime"
	"sync"
	"time"
	"weak"
)

// A time travels as an instant and a location; its monotonic reading means
// nothing in another process and is dropped. A location travels with its rules,
// once per message, so that a peer needs no time zone database.
const (
	zoneNil = iota
	zoneUTC
	zoneLocal
	zoneNew
	zoneEarlier // plus its place among the message's locations
)

func (e *encoder) time(t time.Time) {
	if e.hooks.Exact && t != t.Round(0) { // Equal would not see the reading
		fail("a time from time.Now has a monotonic reading, which Round(0) takes off")
	}
	e.out = binary.LittleEndian.AppendUint64(e.out, uint64(t.Unix()))
	e.number(t.Nanosecond())
	e.location(t.Location())
}

func (d *decoder) time() time.Time {
	seconds, nanos, loc := int64(binary.LittleEndian.Uint64(d.take(8))), d.number(), d.location()
	if loc == nil || nanos >= int(time.Second) {
		damaged()
	}
	return time.Unix(seconds, int64(nanos)).In(loc)
}

func (e *encoder) location(loc *time.Location) {
	switch loc {
	case nil:
		e.number(zoneNil)
	case time.UTC:
		e.number(zoneUTC)
	case time.Local:
		e.number(zoneLocal)
	default:
		if i, ok := e.zones[loc]; ok {
			e.number(zoneEarlier + i)
			return
		}
		if e.zones == nil {
			e.zones = map[*time.Location]int{}
		}
		e.zones[loc] = len(e.zones)
		e.number(zoneNew)
		e.string(zoneOf(loc).rules)
	}
}

func (d *decoder) location() *time.Location {
	switch tag := d.number(); {
	case tag == zoneNil:
		return nil
	case tag == zoneUTC:
		return time.UTC
	case tag == zoneLocal:
		return time.Local
	case tag == zoneNew && d.hooks.Exact:
		d.zones = append(d.zones, locationFrom(d.bytes()))
		return d.zones[len(d.zones)-1]
	case tag == zoneNew:
		d.zones = append(d.zones, zoneWithRules(d.bytes()).location)
		return d.zones[len(d.zones)-1]
	case tag-zoneEarlier < len(d.zones):
		return d.zones[tag-zoneEarlier]
	}
	panic(failure{errDamaged})
}

// A zone is the one location that stands, in this process, for all with the
// same rules. Times compare their locations by address, so decoding must always
// give the same one: the first that the process saw.
type zone struct {
	rules    string
	location *time.Location
}

var (
	zonesByRules    sync.Map // string -> *zone
	zonesByLocation sync.Map // weak.Pointer[time.Location] -> *zone
)

func zoneOf(loc *time.Location) *zone {
	source := reflect.ValueOf(loc).Elem()
	// Parsing makes a new fixed zone for each time, so those are not remembered.
	if source.FieldByName("tx").Len() <= 1 {
		return internZone(rulesOf(loc), loc)
	}
	key := weak.Make(loc)
	if known, ok := zonesByLocation.Load(key); ok {
		return known.(*zone)
	}
	z := internZone(rulesOf(loc), loc)
	zonesByLocation.Store(key, z)
	runtime.AddCleanup(loc, func(key weak.Pointer[time.Location]) { zonesByLocation.Delete(key) }, key)
	return z
}

func internZone(rules string, loc *time.Location) *zone {
	known, ok := zonesByRules.Load(rules)
	if !ok {
		known, _ = zonesByRules.LoadOrStore(rules, &zone{rules, loc})
	}
	return known.(*zone)
}

func zoneWithRules(rules []byte) *zone {
	if known, ok := zonesByRules.Load(string(rules)); ok {
		return known.(*zone)
	}
	return internZone(string(rules), locationFrom(rules))
}

// rulesOf writes a location's name, and then either its one offset or its
// transitions in the TZif format (RFC 8536). The time package can load that
// format but not write it, and offers no other way to the rule for future years.
func rulesOf(loc *time.Location) string {
	var e encoder
	e.string(loc.String()) // this also makes Local load its rules
	source := reflect.ValueOf(loc).Elem()
	zones, transitions := source.FieldByName("zone"), source.FieldByName("tx")
	future := source.FieldByName("extend").String()
	if name, offset := time.Unix(0, 0).In(loc).Zone(); zones.Len() <= 1 && name == loc.String() {
		return string(binary.AppendVarint(append(e.out, 0), int64(offset)))
	}
	var moments, indexes, types, names []byte
	for i := range transitions.Len() {
		tx := transitions.Index(i)
		moments = binary.BigEndian.AppendUint64(moments, uint64(tx.FieldByName("when").Int()))
		indexes = append(indexes, byte(tx.FieldByName("index").Uint()))
	}
	for i := range zones.Len() {
		z := zones.Index(i)
		types = binary.BigEndian.AppendUint32(types, uint32(z.FieldByName("offset").Int()))
		isDST := byte(0)
		if z.FieldByName("isDST").Bool() {
			isDST = 1
		}
		types = append(types, isDST, byte(len(names)))
		names = append(append(names, z.FieldByName("name").String()...), 0)
	}
	if zones.Len() == 0 {
		types, names = make([]byte, 6), []byte("UTC\x00")
	}
	header := func(counts ...int) {
		e.out = append(append(e.out, "TZif2"...), make([]byte, 15+3*4)...)
		for _, n := range counts {
			e.out = binary.BigEndian.AppendUint32(e.out, uint32(n))
		}
	}
	header(0, 0, 0) // the 32-bit section is empty
	header(len(indexes), len(types)/6, len(names))
	return string(e.out) + string(moments) + string(indexes) + string(types) + string(names) + "\n" + future + "\n"
}

func locationFrom(rules []byte) *time.Location {
	d := decoder{in: rules}
	name := d.string()
	if len(d.in) > 0 && d.in[0] == 0 {
		offset, _ := binary.Varint(d.in[1:])
		return time.FixedZone(name, int(offset))
	}
	loc, err := time.LoadLocationFromTZData(name, d.in)
	if err != nil {
		damaged()
	}
	return loc
}

// LocalZone returns the rules of time.Local, for SetLocalZone.
func LocalZone() []byte {
	if time.Local == time.UTC { // times tell it from any other location with the same rules
		return nil
	}
	return []byte(rulesOf(time.Local))
}

// SetLocalZone makes time.Local what it is in the process that called
// LocalZone, so that local times read the same on every host. Call it before
// other goroutines use times.
func SetLocalZone(rules []byte) (err error) {
	defer catch(&err)
	time.Local = time.UTC
	if len(rules) > 0 {
		time.Local = locationFrom(rules)
	}
	return nil
}

// normalTime returns what t would be after a journey to another host.
func normalTime(t time.Time) time.Time {
	if loc := t.Location(); loc != time.UTC && loc != time.Local {
		t = t.In(zoneOf(loc).location)
	}
	return t.Round(0)
}
