package bucket

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// findInBucket follows the rules for local paths: a key that exists is taken
// literally, and a prefix that ends at a slash stands for a folder.
func findInBucket(ctx context.Context, address string) ([]*Object, error) {
	b, pattern, err := openBucket(ctx, address)
	if err != nil {
		return nil, err
	}
	prefix := pattern
	if wildcard := strings.IndexAny(pattern, "*?["); wildcard >= 0 {
		prefix = pattern[:wildcard]
	} else if pattern != "" && !strings.HasSuffix(pattern, "/") { // one object needs no right to list
		o := b.object(pattern)
		if err := o.describe(ctx); !hasStatus(err, http.StatusNotFound) && (err != nil || o.Size > 0) {
			return []*Object{o}, b.explain(err)
		}
	}
	var steps []string
	if pattern != "" {
		steps = strings.Split(strings.TrimSuffix(pattern, "/"), "/")
	}
	var direct, inFolders []*Object
	err = b.list(ctx, prefix, func(key string, o *Object) {
		names := strings.Split(key, "/")
		switch {
		case strings.HasSuffix(key, "/"): // it only marks a folder
		case key == pattern || matches(steps, names):
			direct = append(direct, o)
		case liesInMatch(steps, names):
			inFolders = append(inFolders, o)
		}
	})
	if len(direct) == 0 {
		direct = inFolders
	}
	if err == nil && len(direct) == 0 {
		err = errors.New("no object matches")
	}
	slices.SortFunc(direct, func(a, b *Object) int { return strings.Compare(a.Name, b.Name) })
	return direct, err
}

func (b *bucket) object(key string) *Object {
	return &Object{Name: b.address(key), get: b.request(http.MethodGet, key, nil, nil)}
}

func (b *bucket) list(ctx context.Context, prefix string, visit func(key string, o *Object)) error {
	query := url.Values{"list-type": {"2"}, "prefix": {prefix}}
	for {
		var page struct {
			Contents []struct {
				Key, ETag string
				Size      int64
			}
			IsTruncated           bool
			NextContinuationToken string
		}
		if err := b.call(ctx, http.MethodGet, "", query, nil, &page); err != nil {
			return err
		}
		for _, entry := range page.Contents {
			o := b.object(entry.Key)
			o.Size, o.Version = entry.Size, strings.Trim(entry.ETag, `"`)
			visit(entry.Key, o)
		}
		if !page.IsTruncated {
			return nil
		}
		if page.NextContinuationToken == "" || page.NextContinuationToken == query.Get("continuation-token") {
			return errors.New("the server's listing breaks off")
		}
		query.Set("continuation-token", page.NextContinuationToken)
	}
}

// IsHidden reports whether wildcards skip a name. Spark and Hadoop leave two such beside their output.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == "_SUCCESS" || name == "_temporary"
}

// matches reports whether the steps of a glob match all of a key's names.
func matches(steps, names []string) bool {
	switch {
	case len(steps) == 0 || len(names) == 0:
		return len(steps) == len(names)
	case steps[0] == "**":
		return matches(steps[1:], names) ||
			!IsHidden(names[0]) && (matches(steps, names[1:]) || len(steps)+len(names) == 2)
	case IsHidden(names[0]) && !strings.HasPrefix(steps[0], names[0][:1]):
		return false
	}
	fits, _ := path.Match(steps[0], names[0])
	return (fits || steps[0] == names[0]) && matches(steps[1:], names[1:])
}

// liesInMatch reports whether a key is in a folder that a glob matches, under no name that starts with _ or a dot.
func liesInMatch(steps, names []string) bool {
	for inside := len(names) - 1; inside >= 0; inside-- {
		if strings.HasPrefix(names[inside], "_") || strings.HasPrefix(names[inside], ".") {
			return false
		}
		if matches(steps, names[:inside]) {
			return true
		}
	}
	return false
}
