#include "support/users.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

// A socket's whole path may have 107 bytes.
constexpr size_t longest_parent = 50;

bool passes_test(const std::string& test, const std::string& path,
                 const std::optional<Owner>& user) {
    return Process({.arguments = {"/usr/bin/env", "test", test, path},
                    .environment = {{"PATH", "/usr/bin:/bin"}},
                    .user = user})
        .wait();
}

bool allows_programs(const std::string& folder) {
    struct statvfs mount {};
    return statvfs(folder.c_str(), &mount) == 0 && (mount.f_flag & (ST_NOEXEC | ST_RDONLY)) == 0;
}

} // namespace

std::optional<Owner> server_user(const std::string& name) {
    if (geteuid() != 0 && name.empty())
        return {};
    const std::string wanted = name.empty() ? "nobody" : name;
    const passwd* entry = getpwnam(wanted.c_str());
    if (entry == nullptr || entry->pw_uid == 0)
        fail("there is no unprivileged user \"{}\" to run the servers\nName one with --user.",
             wanted);
    if (entry->pw_uid == geteuid())
        return {};
    if (geteuid() != 0)
        fail("only root can run servers as \"{}\"\nLeave out --user.", wanted);
    return Owner{wanted, entry->pw_uid, entry->pw_gid};
}

bool can_enter(const std::string& folder, const std::optional<Owner>& user) {
    return passes_test("-x", folder + "/.", user);
}

bool can_run(const std::string& program, const std::optional<Owner>& user) {
    return passes_test("-x", program, user);
}

void open_passage(const std::string& folder, const std::optional<Owner>& user) {
    if (user && chmod(folder.c_str(), S_IRWXU | S_IXGRP | S_IXOTH) != 0)
        fail_with_errno("could not open \"{}\" to the user {}", folder, user->name);
}

std::string temporary_parent(const std::optional<Owner>& user) {
    // /var/tmp before /tmp, which is often no disk and so makes fsync free.
    const char* preferred = std::getenv("TMPDIR");
    for (const char* candidate : {preferred, "/var/tmp", "/tmp"}) {
        if (candidate == nullptr || *candidate == '\0')
            continue;
        std::string path = absolute_path(candidate);
        if (is_plain_path(path) && path.size() <= longest_parent && allows_programs(path) &&
            access(path.c_str(), W_OK) == 0 && can_enter(path, user))
            return path;
    }
    fail("there is no usable temporary folder\nSet TMPDIR to one with a short, plain path that the "
         "servers' user can enter.");
}

} // namespace bench
