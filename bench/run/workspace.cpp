#include "run/workspace.hpp"

#include "run/embedded.hpp"
#include "support/error.hpp"

namespace bench {

Workspace::Workspace(const std::string& user_name)
    : user_(server_user(user_name)), folder_(temporary_parent(user_)) {
    open_passage(path(), user_);
}

Command Workspace::server_command(const std::string& installation, const std::string& program) {
    const std::string folder = cached("installation " + installation, [&](const std::string& copy) {
        // initdb hands its own path to a shell.
        if (installation.find_first_of("\"$`\\\n") == std::string::npos &&
            can_run(installation + "/bin/postgres", user_))
            return;
        for (const char* part : {"/bin", "/lib", "/lib64", "/share"})
            if (is_folder(installation + part))
                copy_tree(installation + part + "/.", copy + part);
    });
    Command command{
        .arguments = {installation + "/bin/" + program}, .user = user_, .folder = path()};
    if (exists(folder + "/bin")) {
        command.arguments = {folder + "/bin/" + program};
        command.environment["LD_LIBRARY_PATH"] = folder + "/lib";
    }
    return command;
}

std::string Workspace::fsync_delay_library() {
    const std::string name = "/fsync_delay.so";
    return cached(name,
                  [&](const std::string& folder) {
                      write_file(folder + name, bench::fsync_delay_library());
                  }) +
           name;
}

std::string Workspace::cached(const std::string& key,
                              const std::function<void(const std::string&)>& make) {
    if (!cache_.contains(key)) {
        const std::string folder = fmt::format("{}/{}", path(), ++folders_made_);
        make_private_folder(folder);
        make(folder);
        give_tree(folder, user_);
        cache_[key] = folder;
    }
    return cache_.at(key);
}

} // namespace bench
