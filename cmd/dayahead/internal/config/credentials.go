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

// checkSecretKeys checks the two keys that name a secret's place, such as token_file and token_env for the secret
// "token". Their values are file and variable. path is their section, and ends in a dot. example is a name to suggest
// for the variable. The messages leave the values out, since one may be the secret itself.
func checkSecretKeys(faults *faultList, path, secret, file, variable, example string) {
	switch {
	case file != "" && variable != "":
		faults.addAt(path+secret+"_env", errors.New(secret+"_file is set too; remove one of the two"))
	case variable != "" && !variableName.MatchString(variable):
		faults.addAt(path+secret+"_env", errors.New("it is not the name of an environment variable; write one such as "+example))
	case tokenShape.MatchString(file):
		faults.addAt(path+secret+"_file", errors.New("it looks like a token; put that in a file, and write the file's path here"))
	}
}

// clientTrusting returns an HTTP client that trusts only the certificate authorities in a PEM file. Without a file it returns
// nil, which stands for the default client.
func clientTrusting(caFile string) (*http.Client, error) {
	return clientWithCertificate(caFile, "", "")
}

// clientWithCertificate is clientTrusting for a client that has a certificate of its own, unless certFile is empty. It
// reads that for each connection, so that it can be renewed.
func clientWithCertificate(caFile, certFile, keyFile string) (*http.Client, error) {
	if caFile == "" && certFile == "" {
		return nil, nil
	}
	settings := new(tls.Config)
	if caFile != "" {
		certificates, err := input.ReadFile(caFile, maxFileBytes)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("ca_file %s holds no certificate in PEM form", caFile)
		}
	}
	if certFile != "" {
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return readKeyPair(certFile, keyFile)
		}
		if _, err := readKeyPair(certFile, keyFile); err != nil {
			return nil, err
		}
	}
	return &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: settings, IdleConnTimeout: idleConnectionTimeout,
	}}, nil
}

func readKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	certificate, err := input.ReadFile(certFile, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cert_file: %w", err)
	}
	_, key, err := input.ReadSecret(keyFile, "")
	if err != nil {
		return nil, fmt.Errorf("key_file: %w", err)
	}
	pair, err := tls.X509KeyPair(certificate, []byte(key))
	if err != nil {
		return nil, fmt.Errorf("cert_file and key_file are not a certificate and its key in PEM form: %w", err)
	}
	return &pair, nil
}
