import java.util.Map;
import javax.security.auth.callback.*;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerExtensionsValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler;

/** Takes a token only with the two extensions that Confluent Cloud documents. */
public class PoolValidator extends OAuthBearerUnsecuredValidatorCallbackHandler {
  static final Map<String, String> NEEDED = Map.of("logicalCluster", "lkc-1", "identityPoolId", "pool-2");

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    super.handle(callbacks);
    if (callbacks[0] instanceof OAuthBearerExtensionsValidatorCallback given && !given.inputExtensions().map().equals(NEEDED)) {
      given.error("logicalCluster", "Unknown cluster or pool");
    }
  }
}
