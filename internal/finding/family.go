package finding

import "strings"

// Family names the variants of the site's function, for grouping where there is no source line. Templates make one
// family. So do generated kernels, whose names spell their parameters out after a word or two: gemm_nt_64x64_k16.
func (s Site) Family() string {
	const digits, mostWords = "0123456789", 2
	name, _, isTemplate := strings.Cut(s.Function, "<")
	if isTemplate || strings.Contains(name, "(") || !strings.ContainsAny(name, digits) {
		return name
	}
	words := strings.Split(name, "_")
	kept, named := 0, 0
	for ; kept < len(words) && named < mostWords && (named == 0 || !strings.ContainsAny(words[kept], digits)); kept++ {
		if words[kept] != "" {
			named++
		}
	}
	return strings.Join(words[:kept], "_")
}
