package config

import (
	"errors"
	"fmt"
	"strings"

	"dayahead/model/input"
	"dayahead/planner"
)

// validateStore leaves the values out of its messages, since one may hold a password.
func (c *Config) validateStore(d *decoder) {
	switch {
	case c.Store == "":
		d.check("store", errors.New("it is empty; write a file's path or a postgres:// URL"))
	case c.Store != planner.DefaultStore && c.StoreFile+c.StoreEnv != "":
		d.check("store", errors.New("store_file or store_env is set too; keep one of them"))
	case c.StoreFile != "" && c.StoreEnv != "":
		d.check("store_env", errors.New("store_file is set too; remove one of the two"))
	case c.StoreEnv != "" && !variableName.MatchString(c.StoreEnv):
		d.check("store_env", errors.New("it is not the name of an environment variable; write one such as DATABASE_URL"))
	case !planner.StoreIsFile(c.StoreFile):
		d.check("store_file", errors.New("it looks like a URL; put that in a file, and write the file's path here"))
	}
}

// StoreLocation returns where the store is. Load does not read it, so that those who may not can still ask the sidecar.
func (c *Config) StoreLocation() (string, error) {
	if c.StoreFile == "" && c.StoreEnv == "" {
		return c.Store, nil
	}
	place, location, err := input.ReadSecret(c.StoreFile, c.StoreEnv)
	if err != nil {
		return "", fmt.Errorf("store_file: %w", err)
	}
	// Anything else, such as a bare password, would be taken for a file's name and shown.
	if !strings.HasPrefix(location, "postgres://") && !strings.HasPrefix(location, "postgresql://") || strings.Contains(location, "\n") {
		return "", fmt.Errorf("%s does not hold a PostgreSQL URL; write postgres://user:password@host:5432/database there", place)
	}
	return location, nil
}
