package config

import (
	"errors"
	"fmt"
	"strings"

	"dayahead/model/input"
	"dayahead/planner"
)

// validateStore checks the three ways to name the store. The key store has a SQLite file's path or a PostgreSQL URL. To
// keep a URL out of the configuration, store_file names a file that holds it, or store_env an environment variable. The
// messages leave the values out, since one may hold a password.
func (c *Config) validateStore(faults *faultList) {
	switch {
	case c.Store == "":
		faults.addAt("store", errors.New("it is empty; write a file's path or a postgres:// URL"))
	// Store begins as the default, so any other value was set by the user.
	case c.Store != planner.DefaultStore && c.StoreFile+c.StoreEnv != "":
		faults.addAt("store", errors.New("store_file or store_env is set too; keep one of them"))
	case c.StoreFile != "" && c.StoreEnv != "":
		faults.addAt("store_env", errors.New("store_file is set too; remove one of the two"))
	case c.StoreEnv != "" && !variableName.MatchString(c.StoreEnv):
		faults.addAt("store_env", errors.New("it is not the name of an environment variable; write one such as DATABASE_URL"))
	// This catches the URL itself written in place of the path of its file. An empty store_file passes.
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
	// source names the file or the variable, for a message.
	source, storeURL, err := input.ReadSecret(c.StoreFile, c.StoreEnv)
	if err != nil {
		return "", fmt.Errorf("store_file: %w", err)
	}
	isURL := strings.HasPrefix(storeURL, "postgres://") || strings.HasPrefix(storeURL, "postgresql://")
	// Anything but a URL, such as a bare password, would be taken for a file's name and shown in messages.
	if !isURL || strings.Contains(storeURL, "\n") {
		return "", fmt.Errorf("%s does not hold a PostgreSQL URL; "+
			"write postgres://user:password@host:5432/database there", source)
	}
	return storeURL, nil
}
