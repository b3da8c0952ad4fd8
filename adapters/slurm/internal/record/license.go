package record

// License is a kind of licence. Free counts those that no job holds, and Reserved those of them that reservations keep.
type License struct {
	Name           string
	Free, Reserved int
	// Nodes is empty unless this is a layer of a hierarchical resource, which jobs can have only on those nodes.
	Nodes string
}

// jsonLicense is an entry of slurmrestd's /licenses.
type jsonLicense struct {
	LicenseName, Nodes string
	Free, Reserved     Number
}

func (l *jsonLicense) record() (License, error) {
	return License{Name: l.LicenseName, Free: l.Free.Int(), Reserved: l.Reserved.Int(), Nodes: l.Nodes}, nil
}

// decodeLicenseText reads the text of "scontrol show licenses".
func decodeLicenseText(output string) (reply Reply) {
	for _, keys := range splitListing(output, "LicenseName") {
		reply.Licenses = append(reply.Licenses, License{
			Name:     keys["LicenseName"],
			Free:     parseNumber(keys["Free"]).Int(),
			Reserved: parseNumber(keys["Reserved"]).Int(),
			Nodes:    keys["Nodes"],
		})
	}
	return reply
}
