package config

import (
	"errors"
	"fmt"
	"strings"

	"dayahead/model/input"
	"dayahead/planner"
)

// validateStore checks store, store_file and store_env. Its messages leave the values out, since one may hold a
// password.
func (c *Config) validateStore(faults *faultList) {
	switch {
	case c.Store == "":
		faults.addAt("store", errors.New("it is empty; write a file's path or a postgres:// URL"))
	case c.Store != planner.DefaultStore && c.StoreFile+c.StoreEnv != "":
		faults.addAt("store", errors.New("store_file or store_env is set too; keep one of them"))
	case c.StoreFile != "" && c.StoreEnv != "":
		faults.addAt("store_env", errors.New("store_file is set too; remove one of the two"))
	case c.StoreEnv != "" && !variableName.MatchString(c.StoreEnv):
		faults.addAt("store_env", errors.New("it is not the name of an environment variable; write one such as DATABASE_URL"))
	case !planner.StoreIsFile(c.StoreFile):
		faults.addAt("store_file", errors.New("it looks like a URL; put that in a file, and write the file's path here"))
	}
}

// StoreLocation returns the store's path or URL. It reads store_file or store_env only now, and not in [Load], so that
// a user who may not read that secret can still load the configuration and ask the sidecar.
func (c *Config) StoreLocation() (string, error) {
	if c.StoreFile == "" && c.StoreEnv == "" {
		return c.Store, nil
	}
	place, location, err := input.ReadSecret(c.StoreFile, c.StoreEnv)
	if err != nil {
		return "", fmt.Errorf("store_file: %w", err)
	}
	isURL := strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
	// Anything but a URL, such as a bare password, would be taken for a file's name and shown in messages.
	if !isURL || strings.Contains(location, "\n") {
		return "", fmt.Errorf("%s does not hold a PostgreSQL URL; "+
			"write postgres://user:password@host:5432/database there", place)
	}
	return location, nil
}
