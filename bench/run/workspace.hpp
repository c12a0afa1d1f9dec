// A private temporary folder with what all runs share, and the user who runs the servers.
#pragma once

#include "plan/experiment.hpp"
#include "support/process.hpp"
#include "support/users.hpp"

namespace bench {

class Workspace {
public:
    explicit Workspace(const std::string& user_name);

    const std::string& path() const { return folder_.path(); }
    const std::optional<Owner>& user() const { return user_; }

    // Runs a program of the installation as the servers' user, from a copy if need be.
    Command server_command(const std::string& installation, const std::string& program);
    std::string fsync_delay_library();
    // The folder for this key, which `make` fills the first time.
    std::string cached(const std::string& key, const std::function<void(const std::string&)>& make);

private:
    std::optional<Owner> user_;
    TemporaryFolder folder_;
    std::map<std::string, std::string> cache_;
    int folders_made_ = 0;
};

} // namespace bench
