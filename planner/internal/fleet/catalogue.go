package fleet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayahead/model"
)

// untypedGPU names the type of GPUs for which the cluster gives none.
const untypedGPU = "gpu"

// catalogue gives rough training speeds against an A100, and the memory of each model's most common form.
var catalogue = map[string]model.GPUType{
	"P100":    {MemoryGB: 16, Speed: 0.15},
	"T4":      {MemoryGB: 16, Speed: 0.15},
	"V100":    {MemoryGB: 32, Speed: 0.4},
	"A10":     {MemoryGB: 24, Speed: 0.35},
	"A30":     {MemoryGB: 24, Speed: 0.5},
	"A40":     {MemoryGB: 48, Speed: 0.5},
	"A6000":   {MemoryGB: 48, Speed: 0.5},
	"L4":      {MemoryGB: 24, Speed: 0.25},
	"L40":     {MemoryGB: 48, Speed: 0.6},
	"L40S":    {MemoryGB: 48, Speed: 0.8},
	"A100-40": {MemoryGB: 40, Speed: 0.9},
	"A100":    {MemoryGB: 80, Speed: 1},
	"H100":    {MemoryGB: 80, Speed: 2.2},
	"GH200":   {MemoryGB: 96, Speed: 2.4},
	"H200":    {MemoryGB: 141, Speed: 2.5},
	"B200":    {MemoryGB: 180, Speed: 4},
	"GB200":   {MemoryGB: 186, Speed: 4.4},
	"MI210":   {MemoryGB: 64, Speed: 0.6},
	"MI250X":  {MemoryGB: 128, Speed: 1.1},
	"MI300A":  {MemoryGB: 128, Speed: 1.8},
	"MI300X":  {MemoryGB: 192, Speed: 2.3},
}

var (
	vendorWords = regexp.MustCompile(`NVIDIA|TESLA|AMD|INSTINCT|QUADRO|RTX|GPU|[^A-Z0-9]`)
	sliceOfGPU  = regexp.MustCompile(`\dG \d+GB`)
	statedGB    = regexp.MustCompile(`(?:^|\D)([1-9]\d\d?) ?(?:G|$)`)
)

// GPU is what is known of a cluster's word for a GPU.
type GPU struct {
	model.GPUType
	// entry is the catalogue's name for it, or empty.
	Model string
	known bool
}

// lookUpGPU lays over the catalogue first the override for the entry, then that for the very word.
func lookUpGPU(word string, overrides map[string]model.GPUType) GPU {
	g := inCatalogue(word)
	for _, name := range []string{g.Model, word} {
		for _, key := range slices.Sorted(maps.Keys(overrides)) {
			if o := overrides[key]; name != "" && strings.EqualFold(key, name) {
				g.MemoryGB, g.Speed = cmp.Or(o.MemoryGB, g.MemoryGB), cmp.Or(o.Speed, g.Speed)
				g.known = g.known || o.Speed > 0
			}
		}
	}
	return g
}

// inCatalogue finds the longest model name at the start of a word, and the memory if that follows.
func inCatalogue(word string) GPU {
	g := GPU{GPUType: model.GPUType{Speed: 1}}
	text := " " + strings.Join(strings.Fields(vendorWords.ReplaceAllString(strings.ToUpper(word), " ")), " ")
	if sliceOfGPU.MatchString(text) {
		return g
	}
	for _, name := range slices.Sorted(maps.Keys(catalogue)) {
		_, rest, found := strings.Cut(text, " "+name)
		if !found || len(name) <= len(g.Model) {
			continue
		}
		memory := statedGB.FindStringSubmatch(rest)
		// Digits that go on, and are no memory size, make another model: an A4000 is no A40.
		if rest != "" && rest[0] >= '0' && rest[0] <= '9' && (memory == nil || !strings.HasPrefix(rest, memory[1])) {
			continue
		}
		g = GPU{GPUType: catalogue[name], Model: name, known: true}
		// The size in a GH200's name is that of the CPU's memory.
		if memory != nil && name != "GH200" {
			g.MemoryGB, _ = strconv.ParseFloat(memory[1], 64)
		}
	}
	if g.Model == "A100" && g.MemoryGB == 40 {
		g.GPUType, g.Model = catalogue["A100-40"], "A100-40"
	}
	return g
}
