package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
)

func writeInput(path string, generate func(io.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	generate(out)
	return errors.Join(out.Flush(), file.Close())
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// writeWords writes ten words a line. A few of them are common and most are rare, as in prose.
func writeWords(w io.Writer, words int) {
	const vocabulary = 50_000
	ranks := rand.NewZipf(seeded(), 1.1, 1, vocabulary)
	var line []byte
	for i := 1; i <= words; i++ {
		line = strconv.AppendUint(line, (ranks.Uint64()+1)*2654435761%(1<<36), 36)
		line = append(line, ' ')
		if i%10 == 0 {
			fmt.Fprintf(w, "%s\n", line[:len(line)-1])
			line = line[:0]
		}
	}
}

// writePoints scatters points around the crossings of a four by four grid.
func writePoints(w io.Writer, points int) {
	r := seeded()
	fmt.Fprintln(w, "x,y")
	for range points {
		fmt.Fprintf(w, "%.3f,%.3f\n", float64(r.IntN(4))*10+2*r.NormFloat64(), float64(r.IntN(4))*10+2*r.NormFloat64())
	}
}

// writeLinks gives each page ten links, more often to pages with low numbers.
func writeLinks(w io.Writer, pages int) {
	r := seeded()
	fmt.Fprintln(w, "from,to")
	for i := range 10 * pages {
		fmt.Fprintf(w, "%d,%d\n", i%pages, r.IntN(1+r.IntN(pages)))
	}
}
