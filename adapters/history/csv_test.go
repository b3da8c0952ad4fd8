package history_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"dayahead/adapters/history"
	"dayahead/model"
)

const clean = `id,submitted,gpus,runtime,limit,team,user,name,class,deadline,checkpoint,nodes,site,started,qos,partition,gpu_type,state
b,2026-03-13T10:00:00Z,16,5400,7200,vision,zoë,train,training,2026-03-13T18:00:00Z,true,2,ams,2026-03-13T10:05:00Z,high,gpu,h100,FAILED
a,2026-03-13T09:00:00Z,1,90.5,,,,,,,false,,,,,,,
`

var cleanRecords = []model.Record{
	{ID: "a", Submitted: at("2026-03-13T09:00:00Z"), GPUs: 1, Runtime: 90500 * time.Millisecond},
	{
		ID: "b", Submitted: at("2026-03-13T10:00:00Z"), GPUs: 16, Runtime: 90 * time.Minute, Limit: 2 * time.Hour,
		Team: "vision", User: "zoë", Name: "train", Class: "training", Deadline: at("2026-03-13T18:00:00Z"),
		Checkpoint: true, Nodes: 2, Site: "ams", Started: at("2026-03-13T10:05:00Z"),
		QOS: "high", Partition: "gpu", GPUType: "h100", State: "FAILED",
	},
}

func at(text string) time.Time { return must(time.Parse(time.RFC3339, text)).UTC() }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(t *testing.T, text string, o history.Options) history.History {
	t.Helper()
	h, err := history.Read(strings.NewReader(text), o)
	require.NoError(t, err)
	return h
}

// noted returns the count of the notes that have the given words.
func noted(h history.History, words string) (count int) {
	for _, n := range h.Notes {
		if strings.Contains(n.Text, words) {
			count += n.Count
		}
	}
	return count
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	header, rows, _ := strings.Cut(clean, "\n")
	for name, text := range map[string]string{
		"clean":            clean,
		"gzip":             gzipped(clean),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"unmarked UTF-16":  must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"Windows-1252":     must(charmap.Windows1252.NewEncoder().String(clean)),
		"CRLF":             swap("\n", "\r\n"),
		"CR":               swap("\n", "\r"),
		"semicolons":       swap(",", ";", "90.5", "90,5"),
		"tabs":             swap(",", "\t"),
		"bars":             swap(",", "|"),
		"spaces":           swap(",", " , "),
		"header case":      strings.ToUpper(header) + "\n" + rows,
		"title":            "Jobs, March 2026\n\n" + clean,
		"blank rows":       swap("\n", "\n\n,,,\n"),
		"two exports":      clean + clean,
		"unknown column":   swap("\na,", "\nx,a,", "\nb,", "\nx,b,", "id,", "cost,id,"),
		"Go durations":     swap("5400", "1h30m", "7200", "2:00:00"),
		"epoch":            swap("2026-03-13T09:00:00Z", "1773392400"),
		"offset":           swap("2026-03-13T09:00:00Z", "2026-03-13 05:30:00 -0330"),
		"day first":        swap("2026-03-13T", "13.03.2026 "),
		"month first":      swap("2026-03-13T18:00:00Z", "3/13/2026 6:00 PM"),
		"month by name":    swap("2026-03-13T", "13-Mar-2026 "),
		"relative":         swap("2026-03-13T18:00:00Z", "8h"),
		"data frame":       swap(",16,", ",16.0,", "true", "True", "90.5,,", "90.5,NaN,"),
		"no end of line":   strings.TrimSpace(clean),
		"short empty tail": swap("false,,,,,,,", "false"),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, cleanRecords, read(t, text, history.Options{}).Records) })
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	const header = "id,submitted,gpus,runtime\n"
	for text, want := range map[string]string{
		"":                                   "empty",
		header:                               "no GPU job",
		header + "a,0,0,60":                  "skipped 1 × job without GPUs (first: line 2)",
		"id,submitted,gpus\na,0,1":           "line 1: the header lacks runtime",
		"id,submitted,gpus,runtime,GPUs":     "the column gpus stands twice",
		"a,0,1,60":                           "--columns",
		header + "\na,03/04/2026 10:00,1,60": `line 3: submitted: "03/04/2026 10:00" may have the day or the month first`,
		header + "a,13/04/2026,1,60\nb,04/13/2026,1,60": "line 3: submitted: \"04/13/2026\" does not fit the date order dmy",
		header + "a,2026-02-30,1,60":                    "is not a time",
		header + "a,1773392400000,1,60":                 "milliseconds",
		header + "a,1.77E+09,1,60":                      "is not a time",
		header + "a,46094.375,1,60":                     "count of days",
		header + "a,0,0.5,60":                           "line 2: gpus: \"0.5\" is not a whole number",
		header + "a,0,1,-5":                             "runtime: \"-5\" is negative",
		header + "a,0,1,1:30":                           "may be hours and minutes",
		header + "a,0,1,\"3,600\"":                      "thousands separator",
		header + "a,0,1,3,600":                          "5 cells for 4 columns",
		header + "a,0,1,":                               "runtime is empty",
		header + "\"a,0,1,5\nb,0,1,5":                   "line 2: extraneous or missing \"",
		"id;submitted;gpus;runtime\na;0;1;3.600":        "thousands separator",
		"PK\x03\x04":                                    "save it as CSV",
		gzipped(clean)[:60]:                             "cut short",
		"JobID    State\n-------- -----\n":              "--parsable2",
		"JobID|State|Elapsed\n":                         "lack Submit and AllocTRES",
	} {
		_, err := history.Read(strings.NewReader(text), history.Options{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOptionsSettleWhatTheFileDoesNotSay(t *testing.T) {
	h := read(t, "a;03/04/2026 10:00;1;60\n", history.Options{
		Columns: []string{"id", "submitted", "gpus", "runtime"}, DateOrder: "dmy", Zone: must(time.LoadLocation("Europe/Oslo")),
	})
	assert.Equal(t, at("2026-04-03T08:00:00Z"), h.Records[0].Submitted)
	assert.Empty(t, h.Notes)
}

func TestAssumptionsAreNoted(t *testing.T) {
	h := read(t, "id,submitted,gpus,runtime,dedline\na,2026-03-03 10:00,1,60\na,2026-03-04 10:00,1,60\nc,0,1,0\n", history.Options{})
	assert.Equal(t, []string{"a", "a~2"}, ids(h))
	assert.Equal(t, 2, noted(h, "read as UTC"))
	assert.Equal(t, 1, noted(h, `unknown column "dedline"`))
	assert.Equal(t, 1, noted(h, "ran for no time"))
}

func ids(h history.History) (list []string) {
	for _, r := range h.Records {
		list = append(list, r.ID)
	}
	return list
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	var out strings.Builder
	require.NoError(t, history.Write(&out, cleanRecords))
	h := read(t, out.String(), history.Options{})
	assert.Equal(t, cleanRecords, h.Records)
	assert.Empty(t, h.Notes)
}
