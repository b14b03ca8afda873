package wave

// Translate gives each global lane another address.
func (r *Request) Translate(to func(addr uint64) uint64) {
	for lane := range setBits(r.Global) {
		r.Addr[0][lane] = to(r.Addr[0][lane])
	}
	r.measure()
}
