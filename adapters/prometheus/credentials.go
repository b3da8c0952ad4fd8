package prometheus

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// authorise sets a request's token or password, and the headers of [Options.Headers]. The result hide is for error
// messages: it replaces each of those values in a text by a name such as "[token]".
func (o *Options) authorise(request *http.Request) (hide *strings.Replacer, err error) {
	// standIns has what a message shows in place of each secret.
	standIns := map[string]string{}
	if o.Headers != nil {
		headers, err := o.Headers()
		if err != nil {
			return nil, err
		}
		for name, value := range headers {
			request.Header.Set(name, value)
			standIns[value] = "[" + name + "]"
		}
		// net/http ignores a header named Host, and sends request.Host instead.
		if host := request.Header.Get("Host"); host != "" {
			request.Host = host
		}
	}
	switch {
	case o.Token != nil:
		token, err := o.Token()
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		standIns[token] = "[token]"
	case o.Password != nil:
		password, err := o.Password()
		if err != nil {
			return nil, err
		}
		request.SetBasicAuth(o.User, password)
		standIns[password] = "[password]"
		standIns[strings.TrimPrefix(request.Header.Get("Authorization"), "Basic ")] = "[password]"
	}
	delete(standIns, "")
	// The longest come first, since one secret may begin with another.
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(standIns), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, standIns[secret])
	}
	return strings.NewReplacer(pairs...), nil
}
