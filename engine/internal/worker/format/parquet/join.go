package parquet

import (
	"encoding/binary"
	"io"
	"os"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// magic starts and ends every file.
const magic = "PAR1"

// Join makes one file of parts that are each a whole file. It copies their
// row groups as they are, and writes a footer that lists them all.
func (Format) Join(first *os.File, others []*os.File) error {
	whole, end, err := readFooter(first)
	if err == nil {
		_, err = first.Seek(end, io.SeekStart)
	}
	if err != nil {
		return err
	}
	for _, part := range others {
		footer, partEnd, err := readFooter(part)
		if err != nil {
			return err
		}
		start, err := part.Seek(int64(len(magic)), io.SeekStart)
		if err != nil {
			return err
		}
		if _, err := io.CopyN(first, part, partEnd-start); err != nil {
			return err
		}
		for _, group := range footer.RowGroups {
			moveGroup(&group, end-start)
			group.Ordinal = int16(len(whole.RowGroups))
			whole.RowGroups = append(whole.RowGroups, group)
		}
		whole.NumRows += footer.NumRows
		end += partEnd - start
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), whole)
	if err != nil {
		return err
	}
	encoded = binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded)))
	if _, err := first.Write(append(encoded, magic...)); err != nil {
		return err
	}
	return first.Truncate(end + int64(len(encoded)+len(magic)))
}

// readFooter also returns where the row groups end. It leaves out the
// optional page indexes that follow them, whose offsets would be wrong after a move.
func readFooter(part *os.File) (footer *format.FileMetaData, end int64, err error) {
	info, err := part.Stat()
	if err != nil {
		return nil, 0, err
	}
	file, err := pq.OpenFile(part, info.Size(), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, 0, err
	}
	footer, end = file.Metadata(), int64(len(magic))
	for _, group := range footer.RowGroups {
		for i := range group.Columns {
			chunk := &group.Columns[i]
			chunk.ColumnIndexOffset, chunk.ColumnIndexLength = 0, 0
			chunk.OffsetIndexOffset, chunk.OffsetIndexLength = 0, 0
			end += chunk.MetaData.TotalCompressedSize
		}
	}
	return footer, end, nil
}

func moveGroup(group *format.RowGroup, distance int64) {
	offsets := []*int64{&group.FileOffset}
	for i := range group.Columns {
		chunk := &group.Columns[i]
		offsets = append(offsets, &chunk.FileOffset, &chunk.MetaData.DataPageOffset, &chunk.MetaData.DictionaryPageOffset)
	}
	for _, offset := range offsets {
		if *offset != 0 { // 0 stands for none
			*offset += distance
		}
	}
}
