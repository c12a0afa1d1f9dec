// The user who runs servers, and what that user can reach.
#pragma once

#include "support/files.hpp"

namespace bench {

// Empty for the present user. PostgreSQL refuses to run as root, whose default is "nobody".
std::optional<Owner> server_user(const std::string& name);
// A place whose path suits a socket, and where that user can run programs.
std::string temporary_parent(const std::optional<Owner>& user);
// Lets the user pass through a private folder, but only into those that it is given.
void open_passage(const std::string& folder, const std::optional<Owner>& user);
bool can_enter(const std::string& folder, const std::optional<Owner>& user);
bool can_run(const std::string& program, const std::optional<Owner>& user);

} // namespace bench
