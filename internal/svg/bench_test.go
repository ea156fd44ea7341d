package svg_test

import (
	"fmt"
	"testing"
)

// typical is like most sites' icons: under a kilobyte, with a tile, a gradient, a clip, curves and a style for dark screens.
const typical = `<style>.mark{fill:#fff}@media (prefers-color-scheme:dark){.mark{fill:#111}}</style>
<defs><linearGradient id="a" x1="4" y1="4" x2="60" y2="60" gradientUnits="userSpaceOnUse"><stop stop-color="#41d1ff"/><stop offset="1" stop-color="#bd34fe"/></linearGradient>
<clipPath id="b"><rect width="64" height="64" rx="14"/></clipPath></defs>
<g clip-path="url(#b)"><path d="M0 0h64v64H0z" fill="url(#a)"/>
<path class="mark" fill-rule="evenodd" d="M31.42 9.18c-9.73.21-17.06 7.44-17.31 16.85-.12 4.97 2.08 9.31 5.6 12.43l-2.94 9.76c-.31 1.04.82 1.91 1.75 1.35l9.87-5.92c11.2 2.03 21.14-5.71 21.3-17.02.14-9.88-8.2-17.66-18.27-17.45zm.31 9.4a7.85 7.85 0 1 1 0 15.7 7.85 7.85 0 0 1 0-15.7z"/>
<path d="M14 54c8 4.5 28 4.5 36-2l2 5" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round" stroke-linejoin="round"/></g>`

// BenchmarkTypical goes from the file's bytes to pixels.
func BenchmarkTypical(b *testing.B) {
	for _, size := range []int{16, 32, 256, 4096} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for data := file(typical); b.Loop(); {
				mustDraw(b, data, size)
			}
		})
	}
}

// BenchmarkCostly shows what it takes to refuse the worst files.
func BenchmarkCostly(b *testing.B) {
	for _, s := range costly() {
		b.Run(s.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := check(s.data); !isPastLimit(err) {
					b.Fatal(err)
				}
			}
		})
	}
}
