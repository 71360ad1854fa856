package contract

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
)

type schema = map[string]any

// anyText is what a string may be written as, since values are taken as typed.
var anyText = []string{"string", "number", "boolean"}

var scalarSchemas = map[reflect.Type]schema{
	reflect.TypeFor[Count]():     {"type": "integer", "minimum": 1, "maximum": maxCount},
	reflect.TypeFor[Amount]():    {"type": "integer", "minimum": 0},
	reflect.TypeFor[Number]():    {"type": "number", "exclusiveMinimum": 0},
	reflect.TypeFor[Dollars]():   {"type": "number", "minimum": 0},
	reflect.TypeFor[Switch]():    {"type": "boolean"},
	reflect.TypeFor[Tokens]():    {"type": []string{"integer", "string"}, "minimum": 1, "pattern": `^[0-9_.]+[kKmM]?$`},
	reflect.TypeFor[Duration]():  {"type": "string", "pattern": `^([0-9.]+ *([hHmMsS]|ms) *)+$`},
	reflect.TypeFor[Bytes]():     {"type": []string{"integer", "string"}},
	reflect.TypeFor[Suite]():     {"type": []string{"string", "boolean", "object"}},
	reflect.TypeFor[Notify]():    {"type": []string{"string", "object"}},
	reflect.TypeFor[Route]():     {"type": "string"},
	reflect.TypeFor[Weight]():    {"type": "number", "minimum": 0},
	reflect.TypeFor[Interval]():  {"type": []string{"string", "boolean"}},
	reflect.TypeFor[Clusters]():  {"type": []string{"boolean", "object"}},
	reflect.TypeFor[Grill]():     {"type": []string{"boolean", "object"}},
	reflect.TypeFor[Council]():   {"type": []string{"boolean", "object", "array"}},
	reflect.TypeFor[Reviewer]():  {"type": []string{"string", "object"}},
	reflect.TypeFor[Candidate](): {"type": []string{"string", "object"}},
	reflect.TypeFor[Gate]():      {"type": []string{"boolean", "object"}},
}

// Schema is a JSON Schema of the contract, for editors. It is made from the types that Read fills.
func Schema() []byte {
	root := schemaOf(reflect.TypeFor[Contract]())
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", FileName
	data, _ := json.MarshalIndent(root, "", "  ")
	return append(data, '\n')
}

func schemaOf(t reflect.Type) schema {
	s := schema{"type": anyText}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		s = schema{"type": []string{"array", "null"}, "items": schemaOf(t.Elem())}
	case reflect.Map:
		s = schema{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem())}
	case reflect.Struct:
		s = schema{"type": []string{"object", "null"}, "additionalProperties": false, "properties": propertiesOf(t)}
	}
	maps.Copy(s, scalarSchemas[t])
	return s
}

func propertiesOf(t reflect.Type) schema {
	properties := schema{}
	for field := range t.Fields() {
		if key := field.Tag.Get("yaml"); key != "" {
			property := schemaOf(field.Type)
			if words := field.Tag.Get("oneof"); words != "" {
				property["enum"] = strings.Fields(words)
			}
			property["description"], properties[key] = field.Tag.Get("doc"), property
		} else if field.Anonymous {
			maps.Copy(properties, propertiesOf(field.Type))
		}
	}
	return properties
}
