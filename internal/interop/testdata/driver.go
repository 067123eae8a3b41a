package main

import (
	"encoding/json"
	"fmt"
	"os"
)

func main() {
	var cases []struct {
		Scheme, Key, Subscription, ID, Timestamp, Signatures string
		Body                                                 []byte
	}
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		panic(err)
	}
	for _, c := range cases {
		switch c.Scheme {
		case "standard":
			fmt.Println(verifyStandard(c.Key, c.ID, c.Timestamp, c.Signatures, c.Body))
		case "hex":
			fmt.Println(verifyHex(c.Key, c.Timestamp, c.Signatures, c.Body))
		case "ed25519":
			fmt.Println(verifyEd25519(c.Key, c.Subscription, c.ID, c.Timestamp, c.Signatures, c.Body))
		}
	}
}
