// waltune.group_flush: connects the server's flush queue to the controller and the counters.
#pragma once

namespace waltune::commit {

void init_group_flush();

} // namespace waltune::commit
