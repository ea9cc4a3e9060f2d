package effects

import "strings"

// A packageContract covers the functions and methods of a standard package.
type packageContract struct {
	// trusted says that the exceptions are complete. Other functions then only
	// read, and other methods write to no more than a pointer receiver.
	trusted bool
	// exceptions has keys of names with spaces between. A final * stands for any ending.
	exceptions map[string]contract
	others     traits // of what is no exception
	all        traits
}

// lookup prefers a whole name to a pattern, and a longer pattern to a shorter.
func (p packageContract) lookup(name string) (found contract, ok bool) {
	longest := -1
	for names, c := range p.exceptions {
		for pattern := range strings.FieldsSeq(names) {
			if pattern == name {
				return c, true
			}
			prefix, open := strings.CutSuffix(pattern, "*")
			if open && strings.HasPrefix(name, prefix) && len(prefix) > longest {
				found, longest = c, len(prefix)
			}
		}
	}
	return found, longest >= 0
}

func unlistedPackage(path string) packageContract {
	switch top, _, _ := strings.Cut(path, "/"); top {
	case "net", "os", "syscall", "database", "plugin", "log":
		return packageContract{others: acts | varies}
	case "runtime", "expvar", "testing":
		return packageContract{others: varies}
	}
	return packageContract{}
}

var (
	trusted     = packageContract{trusted: true}
	copying     = contract{does: copies}
	writesFirst = contract{writes: first}
	// A pointer receiver and one more argument.
	writesBoth = contract{writes: first | second}
)

func trustedBut(exceptions map[string]contract) packageContract {
	return packageContract{trusted: true, exceptions: exceptions}
}

var (
	byteEncoding = trustedBut(map[string]contract{
		"Encoding.Encode Encoding.Decode Encoding.Append*": {writes: second},
		"Encoding.*": reads,
	})
	digest = packageContract{trusted: true, exceptions: map[string]contract{"Sum*": reads}}
	random = packageContract{trusted: true, others: varies, exceptions: map[string]contract{
		"New*":                          reads,
		"Read":                          {writes: first, does: varies},
		"Rand.Read ChaCha8.Read":        writesBoth,
		"Rand.* PCG.* ChaCha8.* Zipf.*": writesFirst,
		"PCG.Append* ChaCha8.Append*":   {writes: second},
		"NewZipf":                       writesFirst,
	}}
	template = packageContract{others: callsAny, exceptions: map[string]contract{
		"Template.Execute Template.ExecuteTemplate": {does: callsAny | reflects},
	}}
)

var packages = map[string]packageContract{
	"cmp":    {trusted: true, all: generic},
	"unique": {trusted: true, all: generic},
	"iter":   {trusted: true, all: generic},
	"math":   trusted, "math/bits": trusted, "math/cmplx": trusted, "strconv": trusted,
	"unicode": trusted, "unicode/utf16": trusted, "path": trusted, "html": trusted,
	"net/netip": trusted, "image/color": trusted, "container/heap": trusted, "text/tabwriter": trusted,
	"hash/fnv": trusted, "hash/adler32": trusted, "hash/crc32": trusted, "hash/crc64": trusted,
	"crypto/md5": digest, "crypto/sha1": digest,
	"crypto/sha256": digest, "crypto/sha512": digest, "crypto/hmac": trusted,
	"encoding/base64": byteEncoding, "encoding/base32": byteEncoding,
	"math/rand": random, "math/rand/v2": random,
	"text/template": template, "html/template": template,

	"container/list": {trusted: true, all: generic | keeps},

	"slices": {trusted: true, all: generic, exceptions: map[string]contract{
		"Sort SortFunc SortStableFunc Reverse Insert Delete* Replace Compact* AppendSeq": writesFirst,
		"Clone Collect Concat Repeat Sorted*":                                            copying,
	}},
	"maps": {trusted: true, all: generic, exceptions: map[string]contract{
		"Copy Insert DeleteFunc": writesFirst,
		"Clone Collect":          copying,
		"All Keys Values":        {does: unordered},
	}},
	"sort": {trusted: true, all: generic, exceptions: map[string]contract{
		"Ints Float64s Strings Slice SliceStable": writesFirst,
		"IntSlice.Sort IntSlice.Swap":             writesFirst,
		"Float64Slice.Sort Float64Slice.Swap":     writesFirst,
		"StringSlice.Sort StringSlice.Swap":       writesFirst,
	}},
	"strings": trustedBut(map[string]contract{
		"Replacer.*": reads,
		"Fields* Split SplitN SplitAfter SplitAfterN": copying,
	}),
	"bytes": trustedBut(map[string]contract{
		"Clone Join Repeat Replace* Map Runes To*": copying,
		"NewBuffer": writesFirst,
	}),
	"unicode/utf8": trustedBut(map[string]contract{"EncodeRune": writesFirst}),
	"errors":       trustedBut(map[string]contract{"As": {writes: second}}),
	"fmt": trustedBut(map[string]contract{
		"Print*":        {does: prints},
		"Sscan* Fscan*": {fills: every &^ first},
		"Scan*":         {fills: every, does: needsSession},
	}),
	"regexp": trustedBut(map[string]contract{
		"Regexp.*":                            reads,
		"Regexp.Replace*":                     copying,
		"Regexp.Longest Regexp.UnmarshalText": writesFirst,
		"Regexp.Expand* Regexp.AppendText":    {writes: second},
	}),
	"time": trustedBut(map[string]contract{
		"Now Since Until After* Tick NewTimer NewTicker": {does: varies | observes},
	}),
	"math/big": trustedBut(map[string]contract{
		"Int.Cmp* Int.Sign Int.Bit Int.BitLen Int.Is* Int.Int64 Int.Uint64 Int.Float64 Int.Text Int.Bytes " +
			"Int.TrailingZeroBits Int.ProbablyPrime Int.Format": copying,
		"Rat.Cmp Rat.Sign Rat.IsInt Rat.Float* Rat.RatString": reads,
		"Float.Cmp Float.Sign* Float.Is* Float.Int64 Float.Uint64 Float.Float* Float.Text Float.Prec Float.MinPrec " +
			"Float.Acc Float.Format": reads,
		"Rat.Num Rat.Denom Int.Bits":                      {does: exposes},
		"Int.FillBytes Float.Int Float.Rat Float.MantExp": {writes: second},
		"Int.DivMod Int.QuoRem":                           {writes: first | fourth},
		"Int.GCD":                                         {writes: first | second | third},
		"Int.Rand Int.SetBits":                            writesBoth,
	}),
	"encoding/hex": trustedBut(map[string]contract{"Encode Decode": writesFirst}),
	"encoding/binary": trustedBut(map[string]contract{
		"Encode":      writesFirst,
		"Read Decode": {fills: third},
	}),
	"encoding/json": {trusted: true, all: reflects, exceptions: map[string]contract{
		"Marshal*":                  copying,
		"Unmarshal":                 {fills: second},
		"Decoder.Decode":            {writes: first, fills: second},
		"Compact Indent HTMLEscape": writesFirst,
	}},
	"encoding/csv": trusted,
	"bufio":        trustedBut(map[string]contract{"Scanner.Buffer": writesBoth, "NewReadWriter": untrusted}),
	"io": {exceptions: map[string]contract{
		"WriteString ReadAll Copy CopyN LimitReader NopCloser": reads,
		"ReadFull ReadAtLeast":                                 {writes: second},
	}},
	"net/url": trustedBut(map[string]contract{
		"URL.* Userinfo.*": copying,
		"URL.UnmarshalBinary Values.Set Values.Add Values.Del": writesFirst,
		"URL.AppendBinary": {writes: second},
	}),
	"net": {others: acts | varies, exceptions: map[string]contract{
		"Parse* IPv4* CIDRMask SplitHostPort JoinHostPort":          reads,
		"IP.Is* IP.To* IP.Equal IP.Mask IP.String IPNet.* IPMask.*": reads,
	}},
	"path/filepath": trustedBut(map[string]contract{"Glob Walk* EvalSymlinks": {does: observes}}),
	"hash/maphash": {trusted: true, exceptions: map[string]contract{
		"MakeSeed": {does: varies}, "WriteComparable": writesFirst,
	}},
	"image": {exceptions: map[string]contract{
		"Pt Rect Point.* Rectangle.*": reads,
		"RGBA.At RGBA.RGBAAt RGBA.Bounds NRGBA.At NRGBA.Bounds Gray.At Gray.GrayAt Gray.Bounds": reads,
	}},
	"crypto/rand": {others: varies},
	"reflect":     {others: callsAny, exceptions: map[string]contract{"DeepEqual TypeOf TypeFor": {does: generic}}},
	"flag":        {others: needsSession | observes},
	"log": {trusted: true, others: printsAtOnce, exceptions: map[string]contract{
		"Fatal* Panic*":                    {does: prints}, // the job ends there
		"Set* Default Flags Prefix Writer": {does: needsSession},
	}},
	"log/slog": {trusted: true, others: printsAtOnce, exceptions: map[string]contract{"Set*": {does: needsSession}}},
	"os": {others: acts | varies, exceptions: map[string]contract{
		// What writes to a file has opened it for writing, or has captured it.
		"ReadFile ReadDir Open Stat Lstat Readlink File.Stat": {does: observes},
		"Is* Exit File.Name":                         reads,
		"File.Write* File.Close File.Sync File.Seek": writesFirst,
		"File.Read File.ReadAt":                      {writes: first | second, does: observes},
		"Getpid Getppid Hostname":                    {does: varies},
		"WriteFile":                                  {does: acts},
		"Getenv LookupEnv Environ ExpandEnv Getwd":   {does: needsSession | observes},
		"Setenv Unsetenv Clearenv Chdir Executable":  {does: needsSession},
	}},
}
