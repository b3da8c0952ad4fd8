package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/client"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model/input"
)

// addSidecarFlags adds the flags by which a command finds the sidecar, that is, a running dayahead run or dayahead
// demo.
func addSidecarFlags(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "the configuration `FILE` (default $DAYAHEAD_CONFIG, or "+config.DefaultPath+")")
	cmd.Flags().String("server", "",
		"the sidecar's `ADDRESS` or URL (default $DAYAHEAD_SERVER, or listen in the configuration)")
	cmd.Flags().String("token-file", "",
		"a `FILE` with a bearer token (default $DAYAHEAD_TOKEN_FILE, or the token in $DAYAHEAD_TOKEN)")
}

// flagOrEnv returns a flag's value, or else that of its environment variable: DAYAHEAD_TOKEN_FILE for --token-file.
func flagOrEnv(cmd *cobra.Command, flag string) string {
	variable := "DAYAHEAD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	return cmp.Or(cmd.Flag(flag).Value.String(), os.Getenv(variable))
}

// askSidecar is [client.Client.Ask] on the sidecar that the flags, the environment or the configuration name.
func askSidecar(ctx context.Context, cmd *cobra.Command, path string, question, answer any) error {
	server := flagOrEnv(cmd, "server")
	if server == "" {
		c, err := loadOptionalConfig(cmd)
		if err != nil {
			return err
		}
		server = client.ServerOf(&c)
	}
	token, err := bearerToken(cmd)
	if err != nil {
		return err
	}
	return client.New(server, token).Ask(ctx, path, question, answer)
}

// bearerToken returns the token in the file of --token-file, or else the one in DAYAHEAD_TOKEN, which may be empty.
func bearerToken(cmd *cobra.Command) (string, error) {
	path := flagOrEnv(cmd, "token-file")
	if path == "" {
		return strings.TrimSpace(os.Getenv("DAYAHEAD_TOKEN")), nil
	}
	_, token, err := input.ReadSecret(path, "")
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	if len(strings.Fields(token)) != 1 {
		return "", fmt.Errorf("--token-file: %s does not hold one token", path)
	}
	return token, nil
}
