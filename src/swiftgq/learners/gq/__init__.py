"""GQ(σ,λ): its kernel, the class for fixed policies, and the control learners built on it."""
