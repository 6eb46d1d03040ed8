package snowmint

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	requestTimeout = 4 * time.Second
	releaseTimeout = time.Second
	slowRequest    = 500 * time.Millisecond
	longestReply   = 4096
	mostAttempts   = 16
)

// A grant is permission to mint on one node, in the ticks Floor < tick <= Ceiling.
type grant struct {
	layout
	Node     int64  `json:"node,string"`
	NodeBits int64  `json:"node_bits,string"`
	Floor    int64  `json:"floor,string"`
	Ceiling  int64  `json:"ceiling,string"`
	Spread   bool   `json:"spread"`
	RenewMs  int64  `json:"renew_ms"`
	Receipt  string `json:"receipt"`
}

// A service is the copies of "snowmint serve". One goroutine at a time may use it.
type service struct {
	config Config
	urls   []*url.URL
	// granter is the copy that gave the last grant, and current the one to ask next.
	granter, current int
	receipt          string
	// attempts has a number for each request since the last grant. They tell a lost answer from a clone.
	attempts []string
}

func newService(config Config, urls []string) (*service, error) {
	if len(urls) == 0 {
		return nil, errors.New("give at least one URL")
	}
	config.Token, config.Name = strings.TrimSpace(config.Token), strings.TrimSpace(config.Name)
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("a token has only ASCII letters, digits and punctuation")
	}
	if config.HTTPClient == nil {
		config.HTTPClient = http.DefaultClient
	}
	s := &service{config: config, current: rand.IntN(len(urls))}
	for _, text := range urls {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(text, "@?#") {
			// The message leaves out the text, which may hold a password.
			return nil, errors.New("give each URL as http://HOST:PORT or https://HOST:PORT, with no password or query")
		}
		s.urls = append(s.urls, u)
	}
	return s, nil
}

// begin starts as a new client, with nothing that a clone of this process would share.
func (s *service) begin() { s.receipt, s.attempts = "", nil }

// ask asks one copy for a grant. After a failure, the next call asks the next copy.
func (s *service) ask(ctx context.Context, mayStartAfresh bool) (*grant, error) {
	base, asked := s.urls[s.current], s.current
	s.current = (s.current + 1) % len(s.urls)
	query, sent := url.Values{}, time.Now()
	if s.receipt != "" {
		query.Set("receipt", s.receipt)
	}
	status, body, err := s.send(ctx, http.MethodPost, base, query)
	// A copy that cannot read the receipt, as during a rolling deploy, can still give a new node.
	if status == http.StatusBadRequest && s.receipt != "" && mayStartAfresh {
		status, body, err = s.send(ctx, http.MethodPost, base, url.Values{})
	}
	if err != nil {
		return nil, fmt.Errorf("%w: cannot reach %s: %w", ErrUnavailable, base, err)
	}
	if status != http.StatusOK {
		kind := ErrRefused
		// To the service, a request that was slow on its way seems to come from a wrong clock.
		wasLate := status == http.StatusBadRequest && time.Since(sent) > slowRequest
		if wasLate || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented {
			kind = ErrUnavailable
		}
		return nil, fmt.Errorf("%w: %s answered %d: %s", kind, base, status, strings.TrimSpace(string(body)))
	}
	g := &grant{RenewMs: 5000}
	if json.Unmarshal(body, g) != nil || g.TickMs < 1 || g.Receipt == "" {
		return nil, fmt.Errorf("%w: %s answered with something that is not a grant", ErrRefused, base)
	}
	s.granter, s.current, s.receipt, s.attempts = asked, asked, g.Receipt, nil
	return g, nil
}

// release tries once to give the node back. The service would take a second try for a loss of data.
func (s *service) release(lastTick int64) {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	query := url.Values{"receipt": {s.receipt}, "last": {strconv.FormatInt(lastTick, 10)}}
	_, _, _ = s.send(ctx, http.MethodDelete, s.urls[s.granter], query)
}

func (s *service) send(ctx context.Context, method string, base *url.URL, query url.Values) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var attempt [8]byte
	if _, err := cryptorand.Read(attempt[:]); err != nil {
		return 0, nil, err
	}
	if len(s.attempts) == mostAttempts {
		s.attempts = slices.Delete(s.attempts, 1, 2)
	}
	s.attempts = append(s.attempts, hex.EncodeToString(attempt[:]))

	query.Set("now", strconv.FormatInt(s.config.clock()(), 10))
	request, err := http.NewRequestWithContext(ctx, method, base.JoinPath("grants").String()+"?"+query.Encode(), nil)
	if err != nil {
		return 0, nil, err
	}
	// A connection that was kept could go dead unnoticed, and HTTP/2 would then use it for ever.
	request.Close = true
	request.Header.Set("Snowmint-Attempts", strings.Join(s.attempts, ","))
	request.Header.Set("Snowmint-Client", url.PathEscape(s.name()))
	if s.config.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.config.Token)
	}
	reply, err := s.config.HTTPClient.Do(request)
	if err != nil {
		// The outer error only adds the URL, with the receipt in it.
		return 0, nil, errors.Unwrap(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, longestReply))
	return reply.StatusCode, body, err
}

func (s *service) name() string {
	if s.config.Name != "" {
		return s.config.Name
	}
	host, _ := os.Hostname()
	return fmt.Sprintf("%d@%.64s", os.Getpid(), host)
}
