package main

import (
	"os"
	osuser "os/user"
	"strconv"
)

// whoAmI returns the name under which an approval, an undo or a restore is recorded. Under sudo it is "alice as root".
func whoAmI() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if u, err := osuser.Current(); err == nil {
		name = u.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return person + " as " + name
	}
	return name
}

// userName returns the account that runs the command, which would own a job that it submits.
func userName() string {
	if u, err := osuser.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}
