package scalar

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// A date is a date and time as written, not yet checked.
type date struct {
	year, month, day            int
	hour, minute, second, nanos int
	offset                      int  // in seconds east of UTC
	unordered                   bool // day and month are two numbers before the year, and may be swapped
	dotted                      bool
}

// A dateScanner reads the usual spellings of a date: 2024-03-01, 2024/3/1,
// 20240301, 1.3.2024, 03/01/24, 1-Mar-2024 and March 1st, 2024. A weekday may
// come before, and a time and a zone after. A month, 2024-03, stands for its first day.
type dateScanner struct {
	rest   []byte
	failed bool
}

func scanDate(text []byte) (d date, err error) {
	s := dateScanner{rest: bytes.TrimSpace(text)}
	s.day(&d)
	if len(s.rest) > 0 && !s.failed {
		s.clock(&d)
		err = s.zone(&d)
	}
	if s.failed || err == nil && len(s.rest) > 0 {
		err = errTime
	}
	return d, err
}

func (s *dateScanner) day(d *date) {
	if s.name(weekdays) > 0 {
		s.skipAll(",. ")
	}
	d.month = s.name(months)
	if d.month > 0 {
		s.skipAll(".- ")
		d.day = 1
		if countDigits(s.rest) != 4 { // else it names only a month, as in March 2024
			d.day = s.number(1, 2)
			s.name(ordinals)
			s.skipAll(",- ")
		}
		d.year = s.year()
		return
	}
	switch countDigits(s.rest) {
	case 8:
		d.year, d.month, d.day = s.number(4, 4), s.number(2, 2), s.number(2, 2)
		s.failed = d.year < 1000 || d.month > 12 || d.day > 31
	case 4:
		d.year = s.number(4, 4)
		separator := s.expect("-/.")
		d.month = s.name(months)
		if d.month == 0 {
			d.month = s.number(1, 2)
		}
		if len(s.rest) == 0 && separator != '.' {
			d.day, s.failed = 1, s.failed || d.month < 1 || d.month > 12
			return
		}
		s.failed = s.expect("-/.") != separator || s.failed
		d.day = s.number(1, 2)
	default:
		s.dayWithYearLast(d)
	}
}

func (s *dateScanner) dayWithYearLast(d *date) {
	d.day = s.number(1, 2)
	s.name(ordinals)
	separator := s.expect("-/. ")
	s.skipAll(" ")
	d.month = s.name(months)
	if d.month > 0 {
		s.skipAll("-/., ")
	} else {
		d.month, d.unordered, d.dotted = s.number(1, 2), true, separator == '.'
		s.failed = s.expect("-/.") != separator || s.failed
		s.skipAll(" ")
		// 24-03-01 may just as well start with the year.
		s.failed = s.failed || separator == '-' && countDigits(s.rest) != 4
	}
	d.year = s.year()
}

// year reads a year of two digits as the time package does: 69 is 1969, and 68 is 2068.
func (s *dateScanner) year() int {
	if countDigits(s.rest) != 2 {
		return s.number(4, 4)
	}
	return 1969 + (s.number(2, 2)+31)%100
}

func (s *dateScanner) clock(d *date) {
	s.expect("Tt_, ")
	s.skipSpaces()
	if countDigits(s.rest) == 6 {
		d.hour, d.minute, d.second = s.number(2, 2), s.number(2, 2), s.number(2, 2)
	} else {
		d.hour = s.number(1, 2)
		s.expect(":")
		d.minute = s.number(2, 2)
		if s.skip(":") != 0 {
			d.second = s.number(2, 2)
		}
	}
	if s.skip(".,") != 0 {
		digits := countDigits(s.rest)
		kept := min(digits, 9)
		d.nanos = s.number(1, 9) * int(powersOfTen[9-kept])
		s.rest = s.rest[digits-kept:]
	}
	s.skipSpaces()
	if half := s.name(halves); half > 0 {
		s.failed = s.failed || d.hour > 12
		d.hour = d.hour%12 + 12*(half-1)
		s.skipSpaces()
	}
}

func (s *dateScanner) zone(d *date) error {
	s.name(universal)
	sign := s.skip("+-")
	if sign == 0 {
		if len(s.word()) > 0 {
			return errZoneName
		}
		return nil
	}
	hours, minutes := s.number(1, 2), 0
	if s.skip(":") != 0 || countDigits(s.rest) > 0 {
		minutes = s.number(2, 2)
	}
	s.failed = s.failed || hours > 23 || minutes > 59
	d.offset = hours*3600 + minutes*60
	if sign == '-' {
		d.offset = -d.offset
	}
	// A name may follow the offset, as Go and JavaScript print times.
	if s.skip(" [") != 0 {
		s.rest = nil
	}
	return nil
}

// number reads between least and most digits.
func (s *dateScanner) number(least, most int) (n int) {
	digits := min(countDigits(s.rest), most)
	s.failed = s.failed || digits < least
	for _, c := range s.rest[:digits] {
		n = n*10 + int(c-'0')
	}
	s.rest = s.rest[digits:]
	return n
}

// skip reads and returns one of some characters, or returns 0.
func (s *dateScanner) skip(set string) byte {
	if len(s.rest) == 0 || strings.IndexByte(set, s.rest[0]) < 0 {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

func (s *dateScanner) expect(set string) byte {
	c := s.skip(set)
	s.failed = s.failed || c == 0
	return c
}

func (s *dateScanner) skipAll(set string) { s.rest = bytes.TrimLeft(s.rest, set) }
func (s *dateScanner) skipSpaces()        { s.rest = bytes.TrimSpace(s.rest) }

func (s *dateScanner) word() []byte {
	n := 0
	for n < len(s.rest) && (s.rest[n]|0x20)-'a' < 26 {
		n++
	}
	return s.rest[:n]
}

// name reads a word if it is one of names, or starts one with three letters or
// more. It returns the name's place counted from 1, or 0.
func (s *dateScanner) name(names []string) int {
	word := s.word()
	if len(word) == 0 {
		return 0
	}
	i := slices.IndexFunc(names, func(name string) bool {
		return len(word) <= len(name) && len(word) >= min(3, len(name)) &&
			strings.EqualFold(name[:len(word)], view(word))
	})
	if i >= 0 {
		s.rest = s.rest[len(word):]
	}
	return i + 1
}

var (
	months    = namesOf(time.January, time.December)
	weekdays  = namesOf(time.Sunday, time.Saturday)
	ordinals  = []string{"st", "nd", "rd", "th"}
	halves    = []string{"AM", "PM"}
	universal = []string{"Z", "UTC", "GMT"}
)

func namesOf[T interface {
	~int
	String() string
}](first, last T) (names []string) {
	for v := first; v <= last; v++ {
		names = append(names, v.String())
	}
	return names
}
