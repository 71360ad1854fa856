package surface

// arguments are a call's: items by position, and fields by keyword.
type arguments struct{ value }

// arg gives an argument by keyword, by its key in an object of options, or by position. If there is
// none it gives the empty text.
func (a *arguments) arg(position int, keywords ...string) *value {
	for _, holder := range append([]*value{&a.value}, a.items...) {
		for _, keyword := range keywords {
			if found := holder.fields[keyword]; found != nil && holder.kind != class && holder.kind != function && len(holder.bases) == 0 {
				return found
			}
		}
	}
	if position >= 0 && position < len(a.items) {
		return a.items[position]
	}
	return textValue("")
}

func (a *arguments) option(keywords ...string) *value { return a.arg(-1, keywords...) }

func (a *arguments) last() *value { return a.arg(len(a.items) - 1) }
