package journal

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"os"
	"sync"
)

// A slot is a 128-bit hash, long enough that no two keys share one, and a value.
// A bucket is the number of slots in use, and the slots.
const (
	hashBytes   = 16
	slotBytes   = hashBytes + 8
	bucketSlots = 85
	bucketBytes = 8 + bucketSlots*slotBytes
)

type bucket [bucketBytes]byte

func (b *bucket) slot(i int) []byte { return b[8+i*slotBytes:][:slotBytes] }
func (b *bucket) len() int          { return int(b[0]) }

func (b *bucket) add(slot []byte) {
	copy(b.slot(b.len()), slot)
	b[0]++
}

// An index maps strings to numbers in a scratch file, so that its memory does not grow. A key costs one read and
// one write, and about 50 bytes of disk. An embedded database would cost a good part of a quick lookup.
type index struct {
	mu      sync.Mutex
	file    *os.File
	seeds   [2]maphash.Seed
	buckets uint64 // a power of two
	buffer  bucket
}

func newIndex(file *os.File) (*index, error) {
	x := &index{file: file, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, buckets: 1}
	return x, x.write(0, &x.buffer)
}

// swap stores value under key, and returns the value that it had, or 0.
func (x *index) swap(key string, value int64) (old int64, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var slot [slotBytes]byte
	hash := maphash.String(x.seeds[0], key)
	binary.LittleEndian.PutUint64(slot[0:], hash)
	binary.LittleEndian.PutUint64(slot[8:], maphash.String(x.seeds[1], key))
	binary.LittleEndian.PutUint64(slot[hashBytes:], uint64(value))
	for b := &x.buffer; ; {
		at := hash % x.buckets
		if err := x.read(at); err != nil {
			return 0, err
		}
		for i := range b.len() {
			if held := b.slot(i); bytes.Equal(held[:hashBytes], slot[:hashBytes]) {
				old = int64(binary.LittleEndian.Uint64(held[hashBytes:]))
				copy(held, slot[:])
				return old, x.write(at, b)
			}
		}
		if b.len() < bucketSlots {
			b.add(slot[:])
			return 0, x.write(at, b)
		}
		if err := x.grow(); err != nil {
			return 0, err
		}
	}
}

// grow splits each bucket by the next bit of the hash.
func (x *index) grow() error {
	halves := new([2]bucket)
	for at := range x.buckets {
		if err := x.read(at); err != nil {
			return err
		}
		clear(halves[:])
		for i := range x.buffer.len() {
			slot := x.buffer.slot(i)
			halves[binary.LittleEndian.Uint64(slot)/x.buckets%2].add(slot)
		}
		for half := range uint64(2) {
			if err := x.write(at+half*x.buckets, &halves[half]); err != nil {
				return err
			}
		}
	}
	x.buckets *= 2
	return nil
}

func (x *index) read(at uint64) error {
	_, err := x.file.ReadAt(x.buffer[:], int64(at*bucketBytes))
	return err
}

func (x *index) write(at uint64, b *bucket) error {
	_, err := x.file.WriteAt(b[:], int64(at*bucketBytes))
	return err
}
