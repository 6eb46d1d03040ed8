package snowmint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	requestTimeout = 5 * time.Second
	longestReply   = 4096
)

// A grant is permission to mint on one node, in the ticks Floor < tick <= Ceiling.
type grant struct {
	NodeBits      int64  `json:"node_bits,string"`
	Floor         int64  `json:"floor,string"`
	Ceiling       int64  `json:"ceiling,string"`
	EpochMs       int64  `json:"epoch_ms"`
	TickMs        int64  `json:"tick_ms"`
	TimeShift     uint8  `json:"time_shift"`
	SequenceShift uint8  `json:"sequence_shift"`
	SequenceBits  uint8  `json:"sequence_bits"`
	Receipt       string `json:"receipt"`
}

func (g *grant) tickAt(unixMs int64) int64 { return (unixMs - g.EpochMs) / g.TickMs }

// endOf returns the first Unix millisecond after the tick.
func (g *grant) endOf(tick int64) int64 { return g.EpochMs + (tick+1)*g.TickMs }

func (g *grant) id(tick, sequence int64) int64 {
	return tick<<g.TimeShift | g.NodeBits | sequence<<g.SequenceShift
}

// A lastingError is a refusal that does not pass by itself.
type lastingError struct{ error }

// A service is the copies of "snowmint serve". One goroutine at a time may use it.
type service struct {
	urls    []*url.URL
	current int
	token   string
	http    *http.Client
	nowMs   func() int64
}

func newService(config Config, urls []string) (*service, error) {
	if len(urls) == 0 {
		return nil, errors.New("give at least one URL")
	}
	s := &service{
		current: rand.IntN(len(urls)),
		token:   strings.TrimSpace(config.Token),
		http:    config.HTTPClient,
		nowMs:   systemMs,
	}
	if s.http == nil {
		s.http = http.DefaultClient
	}
	if config.Now != nil {
		s.nowMs = func() int64 { return config.Now().UnixMilli() }
	}
	if strings.ContainsFunc(s.token, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("a token has only ASCII letters, digits and punctuation")
	}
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

// ask asks each copy in turn until one gives a grant, and stays with that one.
func (s *service) ask(ctx context.Context, receipt string) (g *grant, err error) {
	for range s.urls {
		if g, err = s.askOne(ctx, s.urls[s.current], receipt); err == nil {
			break
		}
		s.current = (s.current + 1) % len(s.urls)
	}
	return g, err
}

func (s *service) askOne(ctx context.Context, base *url.URL, receipt string) (*grant, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	query := url.Values{"now": {strconv.FormatInt(s.nowMs(), 10)}}
	if receipt != "" {
		query.Set("receipt", receipt)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("grants").String()+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	reply, err := s.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", base, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, longestReply))
	if err != nil {
		return nil, fmt.Errorf("cannot read the answer of %s: %w", base, err)
	}
	if status := reply.StatusCode; status != http.StatusOK {
		err := fmt.Errorf("%s answered %d: %s", base, status, strings.TrimSpace(string(body)))
		if status == http.StatusNotImplemented || status < 500 && status != http.StatusTooManyRequests {
			return nil, lastingError{err}
		}
		return nil, err
	}
	var g grant
	if json.Unmarshal(body, &g) != nil || g.TickMs < 1 || g.Receipt == "" {
		return nil, lastingError{fmt.Errorf("%s answered with something that is not a grant", base)}
	}
	return &g, nil
}
