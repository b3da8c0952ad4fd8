package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"dayahead/model/input"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// tokenShape matches a JSON Web Token.
	tokenShape = regexp.MustCompile(`eyJ[\w-]+\.[\w.-]+`)
)

// checkTokenKeys checks the keys token_file and token_env, whose values are file and variable. path is their section,
// and ends in a dot. example is a name to suggest for the variable. The messages leave the values out, since one may be
// the token itself.
func checkTokenKeys(faults *faultList, path, file, variable, example string) {
	switch {
	case file != "" && variable != "":
		faults.addAt(path+"token_env", errors.New("token_file is set too; remove one of the two"))
	case variable != "" && !variableName.MatchString(variable):
		faults.addAt(path+"token_env", errors.New("it is not the name of an environment variable; write one such as "+example))
	case tokenShape.MatchString(file):
		faults.addAt(path+"token_file", errors.New("it looks like a token; put that in a file, and write the file's path here"))
	}
}

// clientTrusting returns an HTTP client that trusts only the certificate authorities in a PEM file. Without a file it returns
// nil, which stands for the default client.
func clientTrusting(caFile string) (*http.Client, error) {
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
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, IdleConnTimeout: idleConnectionTimeout,
	}}, nil
}
