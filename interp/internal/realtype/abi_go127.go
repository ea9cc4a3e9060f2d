//go:build go1.27

package realtype

const mapLayoutWords = 7
