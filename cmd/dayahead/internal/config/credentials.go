package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"dayahead/model/input"
)

// checkTokenKeys leaves the values out of its messages, since one may be the token itself.
func checkTokenKeys(d *decoder, path, file, variable, example string) {
	switch {
	case file != "" && variable != "":
		d.check(path+"token_env", errors.New("token_file is set too; remove one of the two"))
	case variable != "" && !variableName.MatchString(variable):
		d.check(path+"token_env", errors.New("it is not the name of an environment variable; write one such as "+example))
	case tokenShape.MatchString(file):
		d.check(path+"token_file", errors.New("it looks like a token; put that in a file, and write the file's path here"))
	}
}

// trusting returns nil if the system's certificate authorities will do.
func trusting(caFile string) (*http.Client, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := input.ReadFile(caFile, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ca_file %s holds no certificate in PEM form", caFile)
	}
	return &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, IdleConnTimeout: time.Minute,
	}}, nil
}
