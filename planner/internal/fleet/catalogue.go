package fleet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayahead/internal/mig"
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
	// vendorWords matches the parts of an upper-case GPU name that say nothing about the model.
	vendorWords = regexp.MustCompile(`NVIDIA|TESLA|AMD|INSTINCT|QUADRO|RTX|GPU|[^A-Z0-9]`)
	// statedGB captures a memory size, such as the 80 of " 80GB PCIE", or a number that ends the name.
	statedGB = regexp.MustCompile(`(?:^|\D)([1-9]\d\d?) ?(?:G|$)`)
)

// GPU is the model, speed and memory behind a cluster's name for a GPU type, such as "nvidia_h100_80gb_hbm3".
type GPU struct {
	model.GPUType
	// Model is the key in the catalogue, such as "H100". It is empty if the catalogue does not have the GPU.
	Model string
	// speedKnown says that Speed comes from the catalogue or the configuration. Otherwise Speed is assumed to be 1.
	speedKnown bool
}

// lookUpGPU returns what is known of typeName, a cluster's name for a GPU type. It starts from the catalogue, applies the
// configured override for the catalogue's model, and then the override for typeName itself. Case does not matter.
func lookUpGPU(typeName string, overrides map[string]model.GPUType) GPU {
	g := findInCatalogue(typeName)
	for _, name := range []string{g.Model, typeName} {
		for _, key := range slices.Sorted(maps.Keys(overrides)) {
			if name != "" && strings.EqualFold(key, name) {
				o := overrides[key]
				g.MemoryGB = cmp.Or(o.MemoryGB, g.MemoryGB)
				g.Speed = cmp.Or(o.Speed, g.Speed)
				g.speedKnown = g.speedKnown || o.Speed > 0
			}
		}
	}
	return g
}

// findInCatalogue finds the longest model name that begins a part of typeName, and takes the memory size if one follows.
// "teslav100-sxm2-16gb" gives a V100 with 16 GB. An unknown GPU gets speed 1 and no memory size.
func findInCatalogue(typeName string) GPU {
	g := GPU{GPUType: model.GPUType{Speed: 1}}
	// A slice of a GPU does not have the model's speed.
	if mig.IsSlice(typeName) {
		return g
	}
	text := " " + strings.Join(strings.Fields(vendorWords.ReplaceAllString(strings.ToUpper(typeName), " ")), " ")
	for _, name := range slices.Sorted(maps.Keys(catalogue)) {
		_, rest, found := strings.Cut(text, " "+name)
		if !found || len(name) <= len(g.Model) {
			continue
		}
		memory := statedGB.FindStringSubmatch(rest)
		// If more digits follow the name and are not a memory size, this is another model: an A4000 is not an A40.
		// But "a10040gb" is an A100 with 40 GB.
		if rest != "" && rest[0] >= '0' && rest[0] <= '9' && (memory == nil || !strings.HasPrefix(rest, memory[1])) {
			continue
		}
		g = GPU{GPUType: catalogue[name], Model: name, speedKnown: true}
		// The size in a GH200's name is that of the CPU's memory.
		if memory != nil && name != "GH200" {
			g.MemoryGB, _ = strconv.ParseFloat(memory[1], 64)
		}
	}
	// The A100 with 40 GB is slower, and so has its own entry. The loop cannot find that, since text has no hyphens.
	if g.Model == "A100" && g.MemoryGB == 40 {
		g.Model = "A100-40"
		g.GPUType = catalogue[g.Model]
	}
	return g
}
