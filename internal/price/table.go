package price

// TableDate is when the table was last compared with its sources.
const TableDate = "2026-12-25"

// table has the standard tier's list prices: input, output, cache read, five-minute cache write.
//
// The providers publish them at https://platform.claude.com/docs/en/about-claude/pricing,
// https://developers.openai.com/api/docs/pricing and https://ai.google.dev/gemini-api/docs/pricing. The rows were read from LiteLLM 1.114.2's record
// of those pages, and a model is listed only if genai-prices 0.4.0 has the same base rates for
// input, output and cache reads. Gemini 3.6 to 3.8 Flash cost half as much until the end of 2026;
// they have the price that follows, since a bound must never be too low.
var table = map[string]Price{
	"anthropic/claude-fable-5-2":                {Rates: Rates{8, 40, 0.2, 10}},
	"anthropic/claude-fable-5-1":                {Rates: Rates{10, 50, 0.25, 12.5}},
	"anthropic/claude-fable-5":                  {Rates: Rates{10, 50, 1, 12.5}},
	"anthropic/claude-opus-5-5":                 {Rates: Rates{4, 20, 0.2, 5}},
	"anthropic/claude-opus-5":                   {Rates: Rates{5, 25, 0.5, 6.25}},
	"anthropic/claude-opus-4-8":                 {Rates: Rates{5, 25, 0.5, 6.25}},
	"anthropic/claude-opus-4-7":                 {Rates: Rates{5, 25, 0.5, 6.25}},
	"anthropic/claude-opus-4-6":                 {Rates: Rates{5, 25, 0.5, 6.25}},
	"anthropic/claude-opus-4-5":                 {Rates: Rates{5, 25, 0.5, 6.25}},
	"anthropic/claude-sonnet-5-5":               {Rates: Rates{2, 10, 0.1, 2.5}},
	"anthropic/claude-sonnet-5":                 {Rates: Rates{2, 10, 0.2, 2.5}},
	"anthropic/claude-sonnet-4-6":               {Rates: Rates{3, 15, 0.3, 3.75}},
	"anthropic/claude-sonnet-4-5":               {Rates: Rates{3, 15, 0.3, 3.75}},
	"anthropic/claude-haiku-5-5":                {Rates: Rates{0.1, 0.5, 0.01, 0.125}, LongAbove: 100_000, Long: Rates{0.5, 2.5, 0.05, 0.625}},
	"anthropic/claude-haiku-4-5":                {Rates: Rates{1, 5, 0.1, 1.25}},
	"openai/gpt-6.2-astra":                      {Rates: Rates{8, 40, 0.4, 10}, LongAbove: 272_000, Long: Rates{16, 60, 0.8, 20}},
	"openai/gpt-6.2-sol":                        {Rates: Rates{2, 10, 0.1, 2.5}, LongAbove: 272_000, Long: Rates{4, 15, 0.2, 5}},
	"openai/gpt-6.1-sol":                        {Rates: Rates{2, 10, 0.1, 2.5}, LongAbove: 272_000, Long: Rates{4, 15, 0.2, 5}},
	"openai/gpt-6.1-terra":                      {Rates: Rates{1, 5, 0.05, 1.25}, LongAbove: 272_000, Long: Rates{2, 7.5, 0.1, 2.5}},
	"openai/gpt-6-astra":                        {Rates: Rates{10, 50, 1, 12.5}, LongAbove: 272_000, Long: Rates{20, 75, 2, 25}},
	"openai/gpt-6-sol":                          {Rates: Rates{2, 10, 0.2, 2.5}, LongAbove: 272_000, Long: Rates{4, 15, 0.4, 5}},
	"openai/gpt-6-luna":                         {Rates: Rates{0.1, 0.5, 0.01, 0.125}, LongAbove: 272_000, Long: Rates{0.2, 0.75, 0.02, 0.25}},
	"openai/gpt-5.6-sol":                        {Rates: Rates{5, 30, 0.5, 6.25}, LongAbove: 272_000, Long: Rates{10, 45, 1, 12.5}},
	"openai/gpt-5.6-terra":                      {Rates: Rates{2, 12, 0.2, 2.5}, LongAbove: 272_000, Long: Rates{4, 18, 0.4, 5}},
	"openai/gpt-5.6-luna":                       {Rates: Rates{0.2, 1.2, 0.02, 0.25}, LongAbove: 272_000, Long: Rates{0.4, 1.8, 0.04, 0.5}},
	"openai/gpt-5.5":                            {Rates: Rates{5, 30, 0.5, 5}, LongAbove: 272_000, Long: Rates{10, 45, 1, 10}},
	"openai/gpt-5.4":                            {Rates: Rates{2.5, 15, 0.25, 2.5}, LongAbove: 272_000, Long: Rates{5, 22.5, 0.5, 5}},
	"openai/gpt-5.4-mini":                       {Rates: Rates{0.75, 4.5, 0.075, 0.75}},
	"openai/gpt-5.4-nano":                       {Rates: Rates{0.2, 1.25, 0.02, 0.2}},
	"openai/gpt-5.3-codex":                      {Rates: Rates{1.75, 14, 0.175, 1.75}},
	"openai/gpt-5.2":                            {Rates: Rates{1.75, 14, 0.175, 1.75}},
	"openai/gpt-5.1":                            {Rates: Rates{1.25, 10, 0.125, 1.25}},
	"openai/gpt-5":                              {Rates: Rates{1.25, 10, 0.125, 1.25}},
	"openai/gpt-5-mini":                         {Rates: Rates{0.25, 2, 0.025, 0.25}},
	"openai/gpt-4.1":                            {Rates: Rates{2, 8, 0.5, 2}},
	"openai/gpt-4.1-mini":                       {Rates: Rates{0.4, 1.6, 0.1, 0.4}},
	"gemini/gemini-4-carbon":                    {Rates: Rates{4, 20, 0.2, 4}},
	"gemini/gemini-4-neon":                      {Rates: Rates{3, 15, 0.15, 3}},
	"gemini/gemini-4-hydrogen":                  {Rates: Rates{1.5, 7.5, 0.075, 1.5}},
	"gemini/gemini-3.8-flash":                   {Rates: Rates{1.5, 7.5, 0.15, 1.5}},
	"gemini/gemini-3.7-flash":                   {Rates: Rates{1.5, 7.5, 0.15, 1.5}},
	"gemini/gemini-3.6-flash":                   {Rates: Rates{1.5, 7.5, 0.15, 1.5}},
	"gemini/gemini-3.5-flash":                   {Rates: Rates{1.5, 9, 0.15, 1.5}},
	"gemini/gemini-3.5-flash-lite":              {Rates: Rates{0.3, 2.5, 0.03, 0.3}},
	"gemini/gemini-3.1-pro-preview":             {Rates: Rates{2, 12, 0.2, 2}, LongAbove: 200_000, Long: Rates{4, 18, 0.4, 4}},
	"gemini/gemini-3.1-pro-preview-customtools": {Rates: Rates{2, 12, 0.2, 2}, LongAbove: 200_000, Long: Rates{4, 18, 0.4, 4}},
	"gemini/gemini-3.1-flash-lite":              {Rates: Rates{0.25, 1.5, 0.025, 0.25}},
	"gemini/gemini-3-flash-preview":             {Rates: Rates{0.5, 3, 0.05, 0.5}},
}
