package api

func (s *server) referenceRoute(func() ([]byte, error)) {}
