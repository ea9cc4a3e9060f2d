package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// A bucket sends signed requests. AWS's library finds the credentials and signs. Its
// client for S3 is left out: it is larger than all the rest, and only five calls are needed.
type bucket struct {
	name        string
	endpoint    string                  // empty for Amazon's
	credentials aws.CredentialsProvider // nil for anonymous requests
	region      atomic.Pointer[string]
}

// ErrCredentialsInAddress is for an address that Shown would shorten.
var ErrCredentialsInAddress = errors.New(
	"an s3:// address takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")

// openBucket also returns the rest of an s3:// address.
func openBucket(ctx context.Context, address string) (b *bucket, key string, err error) {
	if Shown(address) != address {
		return nil, "", ErrCredentialsInAddress
	}
	name, key, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
	if name == "" || name != url.PathEscape(name) || strings.ContainsAny(name, "@:") {
		return nil, "", errors.New("it does not start with a bucket's name, as in s3://bucket/key")
	}
	// The library would ask a cloud's metadata address unless it is told not to. Here it must be told to.
	asksMetadata := strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "false")
	metadata := imds.ClientDisabled
	if asksMetadata {
		metadata = imds.ClientEnabled
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithEC2IMDSClientEnableState(metadata))
	if err != nil {
		return nil, "", fmt.Errorf("the AWS settings are wrong: %w", err)
	}
	b = &bucket{name: name, endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(settings.BaseEndpoint))}
	b.region.Store(new(cmp.Or(settings.Region, "us-east-1")))
	if asksMetadata || !aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)) {
		b.credentials = settings.Credentials
	}
	return b, key, nil
}

func (b *bucket) address(key string) string { return "s3://" + b.name + "/" + key }

func (b *bucket) url(key string, query url.Values) string {
	root := fmt.Sprintf("https://%s.s3.%s.amazonaws.com", b.name, *b.region.Load())
	if b.endpoint != "" {
		root = strings.TrimSuffix(b.endpoint, "/") + "/" + b.name
	} else if strings.Contains(b.name, ".") { // no certificate covers such a host
		root = fmt.Sprintf("https://s3.%s.amazonaws.com/%s", *b.region.Load(), b.name)
	}
	return root + "/" + httpbinding.EscapePath(key, false) + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// request returns the function that sends one. It follows no redirect, which would take a session token along.
func (b *bucket) request(method, key string, query url.Values, body []byte) sendFunc {
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	return func(ctx context.Context, header http.Header) (*http.Response, error) {
		region := *b.region.Load()
		address := strings.TrimSuffix(b.url(key, query), "?")
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, final{errors.New("AWS_ENDPOINT_URL or the region is not valid")}
		}
		maps.Copy(request.Header, header)
		if err := b.sign(request, region, digest); err != nil {
			return nil, final{err}
		}
		response, err := transport().RoundTrip(request)
		if err != nil {
			return nil, err
		}
		home := response.Header.Get("X-Amz-Bucket-Region")
		if response.StatusCode/100 != 2 && home != region && isRegion(home) {
			response.Body.Close()
			b.region.Store(&home)
			return nil, errors.New("the bucket is in the region " + home)
		}
		return response, nil
	}
}

func isRegion(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func (b *bucket) sign(request *http.Request, region, digest string) error {
	if b.credentials == nil {
		return nil
	}
	credentials, err := b.credentials.Retrieve(request.Context())
	if err != nil {
		return fmt.Errorf("there are no AWS credentials: %w", err)
	}
	request.Header.Set("X-Amz-Content-Sha256", digest)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(request.Context(), credentials, request, digest, "s3", region, time.Now())
}

// call decodes the response's XML into result, unless that is nil.
func (b *bucket) call(ctx context.Context, method, key string, query url.Values, body []byte, result any) error {
	return b.explain(exchange(ctx, b.request(method, key, query, body), nil, func(response *http.Response) error {
		if result == nil {
			return nil
		}
		return xml.NewDecoder(response.Body).Decode(result)
	}))
}

func (b *bucket) explain(err error) error {
	if b.credentials == nil && hasStatus(err, http.StatusForbidden) {
		return fmt.Errorf("%w. No AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"or AWS_PROFILE; for a cloud machine's own role, set AWS_EC2_METADATA_DISABLED=false", err)
	}
	return err
}
