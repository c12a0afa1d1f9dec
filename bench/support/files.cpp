#include "support/files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/clock.hpp"
#include "support/error.hpp"

namespace bench {

namespace fs = std::filesystem;

namespace {

template <typename Function> void for_each_chunk(const std::string& path, Function use) {
    const Descriptor file(path, O_RDONLY);
    // One page at a time, as the server writes, so that the OS caches a copy in the same way.
    std::array<char, 8192> buffer{};
    for (;;) {
        check_for_interrupt();
        const ssize_t bytes = read(file.get(), buffer.data(), buffer.size());
        if (bytes < 0)
            fail_with_errno("could not read \"{}\"", path);
        if (bytes == 0)
            return;
        use(std::string_view(buffer.data(), static_cast<size_t>(bytes)));
    }
}

// The standard library reports a full disk as an I/O error; this keeps the cause.
void copy_file(const std::string& from, const std::string& to, mode_t mode) {
    const Descriptor target(to, O_WRONLY | O_CREAT | O_EXCL, mode);
    for_each_chunk(from, [&](std::string_view bytes) { write_all(target.get(), bytes, to); });
}

} // namespace

Descriptor::Descriptor(const std::string& path, int flags, mode_t mode)
    : number_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
    if (number_ < 0)
        fail_with_errno("could not open \"{}\"", path);
}

Descriptor::~Descriptor() {
    if (number_ >= 0)
        close(number_);
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) { return exists(path + "/."); }

bool is_executable(const std::string& path) {
    return access(path.c_str(), X_OK) == 0 && !is_folder(path);
}

std::string absolute_path(const std::string& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error || path.empty())
        fail("could not resolve the path \"{}\": {}", path,
             error ? error.message() : "it is empty");
    return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::string expand_home(const std::string& path) {
    const char* home = std::getenv("HOME");
    return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

std::string name_of(const std::string& path) { return fs::path(path).filename(); }

Strings matching_paths(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
    Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

Strings list_folder(const std::string& path) {
    std::error_code error;
    Strings names;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error))
        names.push_back(entry.path().filename());
    if (error)
        fail("could not list \"{}\": {}", path, error.message());
    std::sort(names.begin(), names.end());
    return names;
}

int64_t free_bytes(const std::string& path) {
    std::error_code error;
    const fs::space_info space = fs::space(path, error);
    return error ? 0 : static_cast<int64_t>(space.available);
}

int64_t file_size(const std::string& path) {
    return lseek(Descriptor(path, O_RDONLY).get(), 0, SEEK_END);
}

bool is_plain_path(const std::string& path) {
    return std::all_of(path.begin(), path.end(), [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::strchr("_./+@-", letter) != nullptr;
    });
}

std::optional<std::string> try_read_file(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0)
        return {};
    std::string content;
    std::array<char, 8192> buffer{};
    for (;;) {
        const ssize_t bytes = read(file.get(), buffer.data(), buffer.size());
        if (bytes < 0)
            return {};
        if (bytes == 0)
            return content;
        content.append(buffer.data(), static_cast<size_t>(bytes));
    }
}

std::string read_file(const std::string& path) {
    auto content = try_read_file(path);
    if (!content)
        fail_with_errno("could not read \"{}\"", path);
    return std::move(*content);
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written < 0)
            fail_with_errno("could not write \"{}\"", name);
        bytes.remove_prefix(static_cast<size_t>(written));
    }
}

void write_file(const std::string& path, std::string_view bytes) {
    write_all(Descriptor(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

void write_file_durably(const std::string& path, std::string_view bytes) {
    const std::string draft = path + ".new";
    try {
        write_file(draft, bytes);
        if (fsync(Descriptor(draft, O_WRONLY).get()) != 0 ||
            rename(draft.c_str(), path.c_str()) != 0 ||
            fsync(Descriptor(parent_of(path), O_RDONLY).get()) != 0)
            fail_with_errno("could not write \"{}\"", path);
    } catch (const Error&) {
        unlink(draft.c_str());
        throw;
    }
}

void make_folders(const std::string& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error)
        fail("could not create the folder \"{}\": {}", path, error.message());
}

void make_private_folder(const std::string& path) {
    if (mkdir(path.c_str(), S_IRWXU) != 0)
        fail_with_errno("could not create the folder \"{}\"", path);
}

Descriptor make_fifo(const std::string& path, int flags) {
    if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0)
        fail_with_errno("could not create \"{}\"", path);
    return {path, flags | O_NONBLOCK};
}

void copy_tree(const std::string& from, const std::string& to) {
    const fs::file_status status = fs::symlink_status(from);
    if (fs::is_symlink(status)) {
        fs::copy_symlink(from, to);
    } else if (fs::is_directory(status)) {
        make_folders(to);
        fs::permissions(to, status.permissions() | fs::perms::owner_all);
        for (const std::string& name : list_folder(from))
            copy_tree(fs::path(from) / name, fs::path(to) / name);
    } else if (fs::is_regular_file(status)) {
        copy_file(from, to, static_cast<mode_t>(status.permissions() & fs::perms::all));
    }
}

void give_tree(const std::string& path, const std::optional<Owner>& owner) {
    if (!owner)
        return;
    // The top goes last, so that its new owner cannot change what is being walked.
    if (fs::is_directory(fs::symlink_status(path)))
        for (const std::string& name : list_folder(path))
            give_tree(fs::path(path) / name, owner);
    if (lchown(path.c_str(), owner->uid, owner->gid) != 0)
        fail_with_errno("could not give \"{}\" to the user {}", path, owner->name);
}

void remove_tree(const std::string& path) noexcept {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

void sync_file_system(const std::string& path) {
    if (syncfs(Descriptor(path, O_RDONLY).get()) != 0)
        fail_with_errno("could not sync the file system of \"{}\"", path);
}

uint32_t crc32(std::string_view bytes, uint32_t crc_so_far) {
    static const auto table = [] {
        std::array<uint32_t, 256> remainders{};
        for (uint32_t byte = 0; byte < remainders.size(); byte++) {
            uint32_t remainder = byte;
            for (int bit = 0; bit < 8; bit++)
                remainder = (remainder >> 1) ^ ((remainder & 1) != 0 ? 0xEDB88320 : 0);
            remainders[byte] = remainder;
        }
        return remainders;
    }();
    uint32_t crc = ~crc_so_far;
    for (const char byte : bytes)
        crc = table[(crc ^ static_cast<unsigned char>(byte)) & 0xFF] ^ (crc >> 8);
    return ~crc;
}

uint32_t crc32_of_file(const std::string& path) {
    uint32_t crc = 0;
    for_each_chunk(path, [&](std::string_view bytes) { crc = crc32(bytes, crc); });
    return crc;
}

TemporaryFolder::TemporaryFolder(const std::string& parent)
    : path_(fmt::format("{}/{}XXXXXX", parent, prefix)) {
    if (mkdtemp(path_.data()) == nullptr)
        fail_with_errno("could not create a folder in \"{}\"", parent);
    lock_ = Descriptor(path_, O_RDONLY);
    flock(lock_.get(), LOCK_EX | LOCK_NB);
}

} // namespace bench
