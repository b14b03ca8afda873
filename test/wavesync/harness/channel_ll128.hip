#include "channel.h"

// The lanes that hold data store after the one that holds the flag.
// weakened: protocols.h: detail::store_through<S>(slot + index, data); => if (has_flag(index)) detail::store_through<S>(slot + index, data); detail::converge_quad(); detail::store_through<S>(slot + index, data);
// caught: between_workgroups on gfx942: assertion
INSTANTIATE_CHANNEL(ll128);
