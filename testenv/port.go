package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// Ports come from below the range that the kernel gives to outgoing
// connections, so that none of those takes the port of a stopped server.
const firstPort, portCount = 15000, 15000

func freePort() (int, error) {
	var err error
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}
