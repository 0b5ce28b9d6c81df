//! The values that end a tool.

/// Declares a type that is nothing but its reply's fields: `reply_type!(Proof: blockIndex, leaf, proof)`.
///
/// Its name and fields still matter. Specs are checked by them, and can read them.
#[macro_export]
macro_rules! reply_type {
    ($type:ident: $($field:ident),+) => {
        $crate::reply_type!($type as stringify!($type); $($field),+);
    };
    ($type:ident as $name:expr; $($field:ident),+) => {
        #[derive(Clone)]
        pub struct $type(flow::Object);

        impl flow::Data for $type {
            const NAME: &'static str = $name;
            const FIELDS: &'static [&'static str] = &[$(stringify!($field)),+];

            fn reply(self) -> flow::Object {
                self.0
            }
        }
    };
}
