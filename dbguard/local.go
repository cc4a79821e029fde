package dbguard

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Local reports whether the server at host and port is verified to run on this
// machine, itself or in a container. A loopback address proves nothing: it may
// be the near end of a tunnel to production.
func (g *Guard) Local(ctx context.Context, host string, port int) (bool, error) {
	direct, err := g.db.Direct(ctx)
	if direct || err != nil {
		return direct, err
	}
	if ip := net.ParseIP(host); !strings.EqualFold(host, "localhost") && !ip.IsLoopback() {
		return false, nil
	}
	return inLocalContainer(ctx, port), nil
}

// databaseImages are what the name of a database server's image holds. Any
// other container, such as a proxy's, may lead anywhere.
var databaseImages = []string{"postgres", "postgis", "pgvector", "timescaledb", "mysql", "mariadb", "percona-server"}

func inLocalContainer(ctx context.Context, port int) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	docker := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "docker", args...).Output() // without Docker there is no container
		return string(out)
	}
	endpoint := os.Getenv("DOCKER_HOST")
	if endpoint == "" {
		endpoint = docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	}
	if !strings.HasPrefix(endpoint, "unix://") && !strings.HasPrefix(endpoint, "npipe://") {
		return false
	}
	return publishes(docker("ps", "--format", "{{.Image}}\t{{.Ports}}"), port)
}

// publishes reports whether a listing of images and ports has a database server on port.
func publishes(listing string, port int) bool {
	for line := range strings.Lines(listing) {
		image, ports, _ := strings.Cut(line, "\t")
		if !strings.Contains(ports, ":"+strconv.Itoa(port)+"->") || strings.Contains(image, "proxy") || strings.Contains(image, "router") {
			continue
		}
		for _, name := range databaseImages {
			if strings.Contains(image, name) {
				return true
			}
		}
	}
	return false
}
