// Taking a hook that another library may already own. Do so once for each function, in init().
#pragma once

namespace waltune::pg {

// Who had the hook before `ours`; null if nobody.
template <auto ours> inline constinit decltype(ours) earlier = nullptr;

// For a hook that returns a decision: `ours` consults earlier<ours> as it sees fit.
template <auto ours> void take_over(decltype(ours)& hook) {
    earlier<ours> = hook;
    hook = ours;
}

// For a hook that returns nothing: the earlier owner is called, and then `ours`.
template <auto ours, typename... Arguments> void chain(void (*&hook)(Arguments...)) {
    earlier<ours> = hook;
    hook = [](Arguments... arguments) {
        if (earlier<ours> != nullptr)
            earlier<ours>(arguments...);
        ours(arguments...);
    };
}

} // namespace waltune::pg
