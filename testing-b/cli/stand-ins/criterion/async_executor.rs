//! The executors that `to_async` takes. Each is the real one, from the crate that criterion's
//! feature brings in.

/// Runs a future to its end.
pub trait AsyncExecutor {
    fn block_on<T>(&self, future: impl Future<Output = T>) -> T;
}

/// Defines an executor that is one function of its crate.
macro_rules! executor {
    ($feature:literal, $name:ident, $block_on:path) => {
        #[cfg(feature = $feature)]
        #[doc = concat!("Runs futures with `", stringify!($block_on), "`.")]
        pub struct $name;

        #[cfg(feature = $feature)]
        impl AsyncExecutor for $name {
            fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
                $block_on(future)
            }
        }
    };
}

executor!(
    "async_futures",
    FuturesExecutor,
    futures::executor::block_on
);
executor!("async_smol", SmolExecutor, smol::block_on);
executor!("async_std", AsyncStdExecutor, async_std::task::block_on);

/// Makes one of tokio's types an executor, by value and by reference.
#[cfg(feature = "async_tokio")]
macro_rules! tokio_executor {
    ($type:ty) => {
        tokio_executor!($type, for $type);
        tokio_executor!($type, for &$type);
    };
    ($type:ty, for $executor:ty) => {
        impl AsyncExecutor for $executor {
            fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
                <$type>::block_on(self, future)
            }
        }
    };
}

#[cfg(feature = "async_tokio")]
tokio_executor!(tokio::runtime::Runtime);
// The oldest tokio that the earlier versions accept has no `Handle::block_on`.
#[cfg(all(feature = "async_tokio", not(before = "0.6")))]
tokio_executor!(tokio::runtime::Handle);
