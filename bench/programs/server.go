// An HTTP server on loopback, with the clients that keep it busy.
package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

const clients, requests = 16, 1500

func listOrders(writer http.ResponseWriter, request *http.Request) {
	orders := make([]map[string]any, 20)
	for id := range orders {
		orders[id] = map[string]any{"id": id, "path": request.URL.Path}
	}
	json.NewEncoder(writer).Encode(orders)
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(listOrders))
	defer server.Close()
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

	var running sync.WaitGroup
	running.Add(clients)
	for i := 0; i < clients; i++ {
		go func() {
			defer running.Done()
			for j := 0; j < requests; j++ {
				response, err := client.Get(server.URL + "/orders")
				if err != nil {
					panic(err)
				}
				io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		}()
	}
	running.Wait()
}
