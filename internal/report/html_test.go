package report_test

import (
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// reader uses the page as a person would, and notes what is on show after each action.
const reader = `<pre id="seen"></pre><script>
const visible = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
const texts = (selector) => visible(selector).map((e) => e.innerText.trim().replace(/\s+/g, " ")).join(" & ");
const look = () => { seen.append([".story", ".source .now", ".assembly .now", ".now .stale", ".timeline .missed"].map(texts).join(" | "), "\n"); };
look();
visible(".back")[0].click(); look();
dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft"})); look();
visible(".timeline thead th")[4].click(); visible(".next")[0].click(); look();
addEventListener("hashchange", () => seen.append(texts("h2"), "\n", texts(".timeline tbody th"), "\n", document.title));
visible(".verdicts a")[1].click();
</script>`

func inChromium(t *testing.T, page string) string {
	t.Helper()
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=1000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), "chromium", append(arguments, "file://"+testkit.Write(t, "report.html", page))...).Output()
	if err != nil {
		t.Fatal("chromium:", err)
	}
	return string(dom)
}

func TestReaderStepsThroughThePage(t *testing.T) {
	r := checkReport()
	r.Results[2].Findings[0].Message = `</h2><script>document.title = "run"</script>`
	page := written(t, r, report.HTML)
	if outside := regexp.MustCompile(`src=|href="[^#]|url\(|@import`).FindString(page); outside != "" {
		t.Errorf("the page is not self-contained: it has %s", outside)
	}
	_, seen, _ := strings.Cut(inChromium(t, page+reader), `<pre id="seen">`)
	seen, _, _ = strings.Cut(seen, "</pre>")
	testkit.Equal(t, "what the reader saw", strings.Split(html.UnescapeString(seen), "\n"), []string{
		"Step 3 of 4. workgroup 1 loads entry[1] = 0 misses step 1 | 9 assert(entry[head] == 42); | 40 global_load_dword | entry[1] = 0 stale | stores entry[1] = 42 ring.hip:5",
		"Step 2 of 4. workgroup 0 swaps head 0 -> 1 | 6 atomicExch(&head, 1); | 20 global_atomic_swap |  | ",
		"Step 1 of 4. workgroup 0 stores entry[1] = 42 stays dirty | 5 entry[1] = 42; | 10 global_store_dword | entry[1] = 0 stale | ",
		"Step 4 of 4. workgroup 1 traps | 9 assert(entry[head] == 42); | 50 s_trap 2 |  | ",
		`error: </h2><script>document.title = "run"</script> on gfx950 testdata/ring.hip: ring · at testdata/ring.hip:9 · verified on gfx90a, gfx1100; no bug found on gfx1201; unsupported on gfx1250`,
		"workgroup 0 & workgroup 1 & L2 of XCD 0 & memory",
		"wavecheck report",
	})
}
