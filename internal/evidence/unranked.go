package evidence

// Unranked is the distance of a tree that hides its tests or builds nothing, which no attempt must start from.
var Unranked = Distance{Broken: true, Failing: 1 << 20}
