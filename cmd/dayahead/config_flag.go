package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
)

// configVariable is the environment variable that names the configuration if --config does not.
const configVariable = "DAYAHEAD_CONFIG"

func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", config.DefaultPath, "the configuration `FILE`, in place of $"+configVariable)
}

// namedConfig returns the file that --config or else DAYAHEAD_CONFIG names, and whether either names one.
func namedConfig(cmd *cobra.Command) (path string, named bool) {
	flag := cmd.Flag("config")
	// Where the flag's default is empty, as in [addSidecarFlags], an empty value is the same as no flag.
	if flag.Changed && (flag.Value.String() != "" || flag.DefValue != "") {
		return flag.Value.String(), true
	}
	path = os.Getenv(configVariable)
	return path, path != ""
}

// configPath returns the configuration's path: that of [namedConfig], or else dayahead.yaml.
func configPath(cmd *cobra.Command) string {
	if path, named := namedConfig(cmd); named {
		return path
	}
	return config.DefaultPath
}

// loadOptionalConfig is for a command that also works without a configuration. It returns the defaults if
// no file is named and there is no dayahead.yaml. A file that is named must exist.
func loadOptionalConfig(cmd *cobra.Command) (config.Config, error) {
	c, err := config.Load(configPath(cmd))
	if _, named := namedConfig(cmd); !named && errors.Is(err, fs.ErrNotExist) {
		return config.Default(), nil
	}
	return c, err
}

// storeLocation returns the path or URL of the configured store. The configuration need name no cluster.
func storeLocation(cmd *cobra.Command) (string, error) {
	c, err := config.Load(configPath(cmd))
	if err != nil {
		return "", err
	}
	return c.StoreLocation()
}
