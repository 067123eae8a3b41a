package servetest

const executableSuffix = ".exe"

// IfOrphaned does nothing on Windows.
func IfOrphaned(string, ...string) (dismiss func(), err error) { return func() {}, nil }
