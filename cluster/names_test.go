package cluster_test

import (
	"fmt"
	"log"
	"net"

	"github.com/miekg/dns"
)

// serveNames is a name server that gives every name these IPv4 addresses. It runs in a network namespace.
func serveNames(addresses []string) {
	dns.HandleFunc(".", func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.Authoritative = true
		if asked := query.Question[0]; asked.Qtype == dns.TypeA || asked.Qtype == dns.TypeANY {
			header := dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
			for _, address := range addresses {
				reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: net.ParseIP(address)})
			}
		}
		_ = w.WriteMsg(reply)
	})
	go func() { log.Fatal(dns.ListenAndServe(":53", "tcp", nil)) }() // which is how serf asks
	server := dns.Server{Addr: ":53", Net: "udp", NotifyStartedFunc: func() { fmt.Println("ready") }}
	log.Fatal(server.ListenAndServe())
}
