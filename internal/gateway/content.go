package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// imageTokens is more than any listed model charges for an image, which providers scale down.
	imageTokens = 50_000
	// schemaTokens covers the definition that a provider supplies for a tool that it knows.
	schemaTokens = 4_000
	maxDepth     = 16
)

// textual are the kinds of block that cost at most a token a byte and fetch nothing.
var textual = []string{
	"", "text", "input_text", "output_text", "refusal", "message", "thinking", "redacted_thinking", "reasoning",
	"reasoning_text", "summary_text", "tool_use", "tool_result", "tool_reference", "function_call", "function_call_output",
	"custom_tool_call", "custom_tool_call_output", "local_shell_call", "local_shell_call_output",
	"apply_patch_call", "apply_patch_call_output", "additional_tools", "tool_search_call", "tool_search_output",
}

// knownTool matches the tools that a provider defines, but that the agent runs.
var knownTool = regexp.MustCompile(`^((bash|text_editor|memory)_\d+|local_shell|apply_patch)$`)

// content is what a request's messages and tools add to its price. Inspecting them also refuses all
// that would have the provider reach out on the sandbox's behalf: its own tools, and any URL.
type content struct {
	gemini      bool // whose tools have no type, but are each a field
	extraTokens int64
	hourCache   bool
}

func (c *content) inspect(body object, seen *memo) error {
	err := cmp.Or(c.cache(body), each(body.get("tools"), 0, c.tool), editsOnlyClear(body.get("context_management")))
	for _, field := range []string{"messages", "input", "system", "instructions", "contents", "systemInstruction"} {
		value := body.get(field)
		if !value.IsArray() {
			value = gjson.Parse("[" + value.Raw + "]")
		}
		value.ForEach(func(_, message gjson.Result) bool {
			adds, refusal := seen.inspect(content{gemini: c.gemini}, message)
			c.extraTokens, c.hourCache, err = c.extraTokens+adds.extraTokens, c.hourCache || adds.hourCache, cmp.Or(err, refusal)
			return err == nil
		})
	}
	return err
}

// each visits an object, or those of a list.
func each(value gjson.Result, depth int, visit func(object, int) error) (err error) {
	switch {
	case depth > maxDepth:
		return errors.New("the content is nested too deeply")
	case value.IsArray():
		value.ForEach(func(_, item gjson.Result) bool {
			err = each(item, depth+1, visit)
			return err == nil
		})
		return err
	case value.IsObject():
		o, err := parseObject(value)
		if err != nil {
			return err
		}
		return visit(o, depth+1)
	default:
		return nil
	}
}

func (c *content) block(b object, depth int) error {
	kind := b.get("type")
	switch {
	case kind.Str == "image", kind.Str == "image_url", kind.Str == "input_image", b.has("inlineData"):
		return c.image(b)
	case kind.Type != gjson.String && kind.Exists(), !slices.Contains(textual, kind.Str):
		return fmt.Errorf("only text, inline images and the agent's own tools may pass, not %.60s", kind.Raw)
	case !kind.Exists() && b.has("id") && !b.has("role") && !b.has("response"):
		return errors.New("an item that the provider has stored cannot be measured: send it whole")
	}
	for _, field := range []string{"fileData", "image_url", "file_url", "video_url", "audio_url", "audio", "images", "file", "url"} {
		if b.has(field) {
			return fmt.Errorf("content must be in the request itself, not in a %s", field)
		}
	}
	err := cmp.Or(c.cache(b), each(b.get("tools"), depth, c.tool))
	for _, field := range []string{"content", "output", "parts", "functionResponse"} {
		err = cmp.Or(err, each(b.get(field), depth, c.block))
	}
	return err
}

// image takes only one whose bytes are in the request, and prices it by count rather than by size.
func (c *content) image(b object) error {
	source := b
	for _, field := range []string{"source", "image_url", "inlineData"} {
		if inner, err := parseObject(b.get(field)); err != nil {
			return err
		} else if inner != nil {
			source = inner
		}
	}
	data, medium := source.get("data").Str, cmp.Or(source.get("media_type").Str, source.get("mimeType").Str)
	if link := cmp.Or(source.get("url").Str, source.get("image_url").Str); link != "" {
		inline, isInline := strings.CutPrefix(link, "data:")
		if medium, data, _ = strings.Cut(inline, ","); !isInline {
			data = ""
		}
	}
	// Beside these, it must have exactly one field: a second could be the one that the provider reads.
	settings := []string{"type", "detail", "cache_control", "thoughtSignature", "mediaResolution"}
	carriers := slices.DeleteFunc(slices.Clone(b), func(m member) bool {
		return m.value.Type == gjson.Null || slices.ContainsFunc(settings, func(name string) bool { return same(m.name, name) })
	})
	if data == "" || !strings.HasPrefix(medium, "image/") || len(carriers) != 1 || source.has("file_id") || source.has("url") && source.has("image_url") {
		return errors.New("the only media that may pass is an image whose bytes are in the request")
	}
	c.extraTokens += imageTokens - int64(len(data))
	return c.cache(b)
}

func (c *content) tool(t object, depth int) error {
	switch kind := t.get("type"); {
	case c.gemini:
		if len(t) != 1 || !t.has("functionDeclarations") {
			return providersTool(string(t.encode()))
		}
	case kind.Str == "function", kind.Str == "custom", kind.Str == "namespace":
	case kind.Str == "tool_search" && t.get("execution").Str == "client":
	case knownTool.MatchString(kind.Str):
		c.extraTokens += schemaTokens
	case kind.Type == gjson.Null && t.has("name"):
	default:
		return providersTool(cmp.Or(kind.Raw, string(t.encode())))
	}
	return cmp.Or(c.cache(t), each(t.get("tools"), depth, c.tool))
}

func providersTool(which string) error {
	return fmt.Errorf("only the agent's own tools may pass, not one that the provider runs: %.80s", which)
}

func (c *content) cache(o object) error {
	control, err := parseObject(o.get("cache_control"))
	switch ttl := control.get("ttl"); {
	case ttl.Str == "1h":
		c.hourCache = true
	case ttl.Type != gjson.Null && ttl.Str != "5m":
		return fmt.Errorf("a cache that lasts %.20s has no known price", ttl.Raw)
	}
	return err
}

// editsOnlyClear refuses to have the provider compact a conversation, which is a further call of the
// model that the usage leaves out.
func editsOnlyClear(management gjson.Result) error {
	return each(management, 0, func(o object, depth int) error {
		if o.has("type") {
			return errors.New("the cost of a call with this context_management cannot be bounded")
		}
		return each(o.get("edits"), depth, func(edit object, _ int) error {
			if !strings.HasPrefix(edit.get("type").Str, "clear_") {
				return errors.New("the cost of a call with this context_management cannot be bounded")
			}
			return nil
		})
	})
}
